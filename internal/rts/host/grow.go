package host

import "github.com/spindle-rts/spindle/internal/rts/abi"

// Append is append for a list that may grow with the program's data. Go's
// collector seldom runs, so the arrays that append leaves behind would add up to
// several times the list. This one gives their pages back at once, which is why
// no other slice of the list may be in use when it grows.
func Append[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = reserve(list, 1)
	}
	return append(list, item)
}

// Extend is Append for many items.
func Extend[T any](list, items []T) []T {
	if len(items) > cap(list)-len(list) {
		list = reserve(list, len(items))
	}
	return append(list, items...)
}

func reserve[T any](list []T, more int) []T {
	bigger := append(make([]T, 0, max(2*cap(list), len(list)+more, 16)), list...)
	Discard(list)
	return bigger
}

// Discard gives back the pages of a list that will not be read again.
func Discard[T any](list []T) {
	if size := abi.Addr(cap(list)) * abi.SizeOf[T](); size >= 4*PageSize {
		start := abi.AddrOf(&list[:1][0])
		first := start.RoundUp(PageSize)
		Release(first, (start+size)&^(PageSize-1)-first)
	}
}
