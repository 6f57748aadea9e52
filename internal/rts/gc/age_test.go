package gc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func TestFixedObjectsAgeApartFromTheirMarks(t *testing.T) {
	for name, size := range map[string]int{"pinned": 40, "large": 1 << 16} {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			object := w.PinnedBytes(make([]byte, size), 16)
			root := w.Root(object)
			assert.False(t, heap.IsOld(object))
			w.Minor()
			assert.True(t, heap.IsOld(object))

			w.Major()
			assert.False(t, heap.Marks.Has(object))
			assert.True(t, heap.IsOld(object), "a sweep clears only marks")

			*root = 0
			w.Major()
			assert.False(t, heap.IsOld(object), "whatever takes its place starts young")
		})
	}
}
