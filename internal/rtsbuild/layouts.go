package rtsbuild

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spindle-rts/spindle/internal/ghc"
)

// probed lists the packages that take layouts from GHC's headers.
var probed = []string{"abi", "bytecode", "flags", "provenance", "stats"}

const featuresFile = rts + "/has/has_gen.go"

func layoutFile(pkg string) string { return rts + "/" + pkg + "/layout_gen.go" }

func (b builder) probeLayouts() error {
	return inParallel(probed, func(pkg string) error {
		probe := rts + "/" + pkg + "/probe/layout"
		if err := b.cc(probe+".c", "-o", probe); err != nil {
			return err
		}
		layout, err := b.output("./" + probe)
		if err != nil {
			return err
		}
		return b.write(layoutFile(pkg), layout)
	})
}

// Layouts returns the Go files that depend on the compiler, by their paths in the checkout.
// It needs no Go. The probes run in a folder under scratch, or a temporary one if that is "".
func Layouts(ctx context.Context, c *ghc.Compiler, v Variant, scratch string) (map[string]string, error) {
	paths, files := []string{featuresFile}, map[string]string{}
	for _, pkg := range probed {
		paths = append(paths, layoutFile(pkg))
	}
	return files, withSource(ctx, c, v, scratch, builder.probeLayouts, func(b builder) error {
		for _, path := range paths {
			text, err := os.ReadFile(filepath.Join(b.root, path))
			if err != nil {
				return err
			}
			files[path] = string(text)
		}
		return nil
	})
}
