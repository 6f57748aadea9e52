package rtsbuild

import (
	"context"
	"os"

	"github.com/spindle-rts/spindle/internal/ghc"
)

// Probe returns the layout_gen.go that c's headers give for one of [Probed].
// It needs no Go.
func Probe(ctx context.Context, c *ghc.Compiler, pkg string) ([]byte, error) {
	root, err := os.MkdirTemp("", "spindle-probe")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(root) }()
	if err := unpack(root); err != nil {
		return nil, err
	}
	b := builder{ctx, c, Static, root}
	if err := b.cc(rts+"/"+pkg+"/probe/layout.c", "-o", "layout"); err != nil {
		return nil, err
	}
	return b.output("./layout")
}
