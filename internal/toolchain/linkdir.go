package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// linkDirPlan is what a link directory holds beside the runtime's own files.
type linkDirPlan struct {
	scripts  map[string]string // text by file name
	symlinks map[string]string // target by file name
}

func (t *Toolchain) planLinkDir() (linkDirPlan, error) {
	plan := linkDirPlan{scripts: map[string]string{}, symlinks: map[string]string{}}

	// A script has no way to quote some characters, so it names only files
	// that lie beside it.
	archives, err := t.groupedArchives()
	if err != nil {
		return plan, err
	}
	var packages []string
	for _, archive := range archives {
		name := "package-" + filepath.Base(archive)
		plan.symlinks[name] = archive
		packages = append(packages, name)
	}

	libraries, err := t.stockLibraries()
	if err != nil {
		return plan, err
	}
	for _, library := range libraries {
		variant, threaded, refusal := wayOf(library)
		if refusal == "" && variant != t.Variant {
			refusal = "these flags are for another way of linking; give spindle the same -prof or -dynamic as ghc"
		}
		if refusal != "" {
			// The linker's "cannot find" is the one way a script has to speak.
			plan.scripts[library] = fmt.Sprintf("INPUT(%q)\n", "spindle: "+refusal)
			continue
		}
		files := slices.Concat(variant.LinkInputs(threaded), packages)
		plan.scripts[library] = `GROUP("` + strings.Join(files, `" "`) + "\")\n"
	}
	return plan, nil
}

// groupedArchives have closures that the runtime refers to, and they refer to it. GHC puts
// them ahead of the runtime on the linker's command line, where each is searched only once,
// so the scripts group them with it again.
func (t *Toolchain) groupedArchives() ([]string, error) {
	switch t.Variant {
	case rtsbuild.Dynamic, rtsbuild.ProfiledDynamic:
		return nil, nil
	case rtsbuild.Profiled:
		// Without these GHC itself says that the profiling libraries are missing.
		archives, _ := t.GHC.PackageArchives("_p", t.Dialect.Packages...)
		return archives, nil
	}
	return t.GHC.PackageArchives("", t.Dialect.Packages...)
}

// stockLibraries lists the file names of the stock runtime in all its ways.
func (t *Toolchain) stockLibraries() ([]string, error) {
	rts, err := t.GHC.Package("rts")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, dir := range rts.LibraryDirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), stockPrefix) {
				names = append(names, entry.Name())
			}
		}
	}
	return names, nil
}

const stockPrefix = "libHSrts"

// wayOf reads a name such as libHSrts_thr_debug.a or libHSrts_thr-ghc9.0.2.so. The
// refusal is empty if Spindle serves that way.
func wayOf(library string) (variant rtsbuild.Variant, threaded bool, refusal string) {
	stem, static := strings.CutSuffix(library, ".a")
	if !static {
		stem, _, _ = strings.Cut(library, "-ghc")
		variant = rtsbuild.Dynamic
	}
	for _, tag := range strings.Split(stem, "_")[1:] {
		switch tag {
		case "thr":
			threaded = true
		case "debug", "l": // the ordinary runtime has its checks and events built in
		case "p":
			variant = variant.With(rtsbuild.Profiled)
		default:
			refusal = "the way _" + tag + " is not supported yet; link with plain ghc"
		}
	}
	return variant, threaded, refusal
}

// String is the whole plan, for the cache key. fmt prints maps in key order.
func (p linkDirPlan) String() string {
	return fmt.Sprint(p.scripts, p.symlinks)
}

func (p linkDirPlan) write(dir string) error {
	for name, text := range p.scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	for name, target := range p.symlinks {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
