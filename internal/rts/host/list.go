package host

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// List is a list that grows without being copied, so that no addition takes long however
// many it has. It lies outside Go's heap, and must hold no pointer into that.
type List[T any] struct {
	// Items may be shortened, or changed in place. It moves when the list grows.
	Items  []T
	buffer Buffer
}

func (l *List[T]) reserve(more int) {
	n := len(l.Items)
	for abi.Addr(n+more)*abi.SizeOf[T]() > l.buffer.Size {
		l.buffer.Grow()
		l.Items = abi.Slice[T](l.buffer.Base, int(l.buffer.Size/abi.SizeOf[T]()))[:n]
	}
}

// Add appends an item.
func (l *List[T]) Add(item T) {
	if len(l.Items) == cap(l.Items) {
		l.reserve(1)
	}
	l.Items = append(l.Items, item)
}

// Extend appends items from elsewhere.
func (l *List[T]) Extend(items []T) {
	l.reserve(len(items))
	l.Items = append(l.Items, items...)
}

// Clear empties the list and keeps its memory.
func (l *List[T]) Clear() { l.Items = l.Items[:0] }

// Close empties it and gives the memory back.
func (l *List[T]) Close() {
	if l.Items = nil; l.buffer.Size != 0 {
		l.buffer.Close()
	}
}
