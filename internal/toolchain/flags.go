package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// linkFlags makes GHC link from dir, which it knows as searchPath.
//
// GHC does not relink for a new -L alone. But it notes each -optl in the
// executable and relinks when they differ, so the second flag, which means
// nothing to the linker, replaces whatever was not linked from dir.
func (t *Toolchain) linkFlags(searchPath, dir string) ([]string, error) {
	flags := []string{"-L" + searchPath, "-optl-DSPINDLE_RUNTIME=" + filepath.Base(dir)}
	if !t.Variant.IsDynamic() {
		return flags, nil
	}
	// The program finds its runtime in the cache each time that it starts.
	dir, err := filepath.EvalSymlinks(dir)
	if err == nil && (!survivesGHC(dir) || strings.Contains(dir, "$")) {
		err = fmt.Errorf("a dynamically linked program cannot name the cache's path %q; set %s to a plainer one", t.CacheDir, CacheVariable)
	}
	return append(flags, "-optl-Xlinker", "-optl-rpath", "-optl-Xlinker", "-optl"+dir), err
}

// LinkFlags returns the flags for a GHC that something else runs. They need no
// quoting, in a shell or a Makefile.
func (t *Toolchain) LinkFlags(ctx context.Context) ([]string, error) {
	if strings.ContainsFunc(t.CacheDir, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("!\"#$&'()*:;<>?[\\]`{|}", r) }) {
		return nil, fmt.Errorf("the cache's path %q would not survive as a flag; set %s to a plainer one", t.CacheDir, CacheVariable)
	}
	dir, err := t.LinkDir(ctx)
	if err != nil {
		return nil, err
	}
	return t.linkFlags(dir, dir)
}
