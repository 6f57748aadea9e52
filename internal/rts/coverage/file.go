package coverage

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Load adds the counts in the file at path to the program's. A file that cannot be
// opened counts as none.
func Load(path string, program []Module) *Failure {
	f, err := host.Open(path)
	if err != nil {
		return nil
	}
	text, _ := io.ReadAll(f) // what is missing makes a parse error
	_ = f.Close()
	earlier, failure := Parse(text)
	if failure != nil {
		return failure
	}
	return Accumulate(program, earlier)
}

// Save replaces the file at path in one step, where that is possible.
func Save(path string, program []Module) error {
	text := Format(program)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var old syscall.Stat_t
	exists := syscall.Lstat(path, &old) == nil
	if exists && old.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return write(path, text)
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, syscall.Getpid())
	err := write(temporary, text)
	if errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENAMETOOLONG) {
		return write(path, text)
	}
	if err == nil {
		if exists {
			_ = syscall.Chmod(temporary, old.Mode&0o777)
		}
		err = syscall.Rename(temporary, path)
	}
	if err != nil {
		_ = syscall.Unlink(temporary)
	}
	if errors.Is(err, syscall.EBUSY) { // the file is a mount point
		return write(path, text)
	}
	return err
}

func write(path string, text []byte) error {
	f, err := host.Create(path)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
