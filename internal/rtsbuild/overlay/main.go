// Command overlay prints the flag with which go test gives the runtime's packages the features
// and layouts of the GHC in use, in place of those that are checked in. It keeps its files in
// the folder that it is given. With "." it rewrites those that are checked in.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: overlay FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(folder string) error {
	c, err := ghc.Find()
	if err != nil {
		return err
	}
	files, err := rtsbuild.Layouts(context.Background(), c, rtsbuild.Static, "")
	if err != nil {
		return err
	}
	replace := map[string]string{}
	for path, text := range files {
		replace[path] = filepath.Join(folder, path)
		if folder != "." {
			replace[path] += ".overlay" // which go does not take for a package
		}
		if err := os.MkdirAll(filepath.Dir(replace[path]), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(replace[path], []byte(text), 0o666); err != nil {
			return err
		}
	}
	if folder == "." {
		return nil
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // strings cannot fail
	path := filepath.Join(folder, "overlay.json")
	fmt.Println("-overlay=" + path)
	return os.WriteFile(path, overlay, 0o666)
}
