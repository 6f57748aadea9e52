package compact_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func collect(w *rtstest.World, major bool) { w.Collector.Collect(w, gc.Plan{Major: major}) }

func TestOnlyAMajorCollectionFreesARegion(t *testing.T) {
	w := rtstest.New(t)
	space := w.Collector.Regions
	kept, dropped := space.New(&w.Local, 1).Handle(), space.New(&w.Local, 50000).Handle()
	w.Root(kept.Closure())

	collect(w, false)
	assert.Equal(t, kept.Capacity+dropped.Capacity, space.Bytes())
	collect(w, true)
	assert.Equal(t, kept.Capacity, space.Bytes())
	assert.False(t, space.Holds(dropped.Closure()))
	assert.Same(t, dropped, space.New(&w.Local, 40000).Handle(), "its addresses are used again")
}

func TestImport(t *testing.T) {
	// The region's words are the block's header, the handle, and an object that points to itself.
	const index, handleInfo, object, field = 1, 2, 5, 6
	for name, damage := range map[string]func([]abi.Addr) []abi.Addr{
		"whole":              nil,
		"block out of place": func(b []abi.Addr) []abi.Addr { b[index] = 1; return b },
		"other executable":   func(b []abi.Addr) []abi.Addr { b[handleInfo] += 8; return b },
		"missing block":      func(b []abi.Addr) []abi.Addr { b[field] += 1 << 20; return b },
		"pointer to heap":    func(b []abi.Addr) []abi.Addr { b[field] = abi.OldBase; return b },
		"mutable object":     func(b []abi.Addr) []abi.Addr { b[object] = abi.Addr(abi.Sym.MutVarClean); return b },
		"cut in an object":   func(b []abi.Addr) []abi.Addr { return b[:field] },
		"cut in the header":  func(b []abi.Addr) []abi.Addr { return b[:index] },
	} {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			space := w.Collector.Regions
			start, size := space.New(&w.Local, 1).BlockAfter(0)
			root := start + size + 1
			con := w.Info(rtstest.Table{Type: abi.Constr, Layout: rtstest.Fields(1, 0)})
			words := append(slices.Clone(abi.Slice[abi.Addr](start, int(size/abi.Word))), abi.Addr(con), root)
			if damage != nil {
				words = damage(words)
			}

			block := space.ImportBlock(&w.Local, abi.Addr(len(words))*abi.Word, 0)
			collect(w, true)
			copy(abi.Slice[abi.Addr](block, len(words)), words)
			moved := compact.Of(abi.Closure(block)).FixUp(abi.Closure(root))
			if damage != nil {
				assert.Zero(t, moved)
				collect(w, true)
				assert.Zero(t, space.Bytes())
				return
			}
			require.Equal(t, block+size+1, abi.Addr(moved))
			assert.Equal(t, moved, moved.Untag().Field(0).Closure())
		})
	}
}

func TestAnImpossibleBlockIsRefused(t *testing.T) {
	w := rtstest.New(t)
	assert.Zero(t, w.Collector.Regions.ImportBlock(&w.Local, ^abi.Addr(0), 0))
}
