package ghc

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// FindRemembered is [Find] without the run of GHC, which would be felt in a short
// compilation. It keeps what it learns in dir. That is safe only for a script that names
// its own installation: a version manager's shim may start another GHC each time.
func FindRemembered(dir string) (*Compiler, error) {
	path, err := locate()
	if err != nil {
		return nil, err
	}
	script, _ := os.ReadFile(path)
	note := filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256(append([]byte(path+"\x00"), script...))))
	var known struct {
		Compiler *Compiler
		Stamp    string
	}
	if text, err := os.ReadFile(note); err == nil && json.Unmarshal(text, &known) == nil && known.Compiler != nil && known.Stamp == known.Compiler.stamp() {
		return known.Compiler, nil
	}
	c, err := Find()
	if err == nil && bytes.HasPrefix(script, []byte("#!")) && bytes.Contains(script, []byte(c.LibDir)) {
		known.Compiler, known.Stamp = c, c.stamp()
		if text, err := json.Marshal(known); err == nil && os.MkdirAll(dir, 0o777) == nil {
			_ = renameio.WriteFile(note, text, 0o666) // without it the next start is merely slower
		}
	}
	return c, err
}

// stamp changes when the installation is upgraded, reconfigured or removed.
func (c *Compiler) stamp() (stamp string) {
	executable, _, _ := c.Executable()
	for _, path := range []string{executable, filepath.Join(c.LibDir, "settings")} {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}
