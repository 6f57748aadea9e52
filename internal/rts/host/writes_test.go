package host

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

func TestWriteWatch(t *testing.T) {
	const pages = 2000
	w := NewWriteWatch()
	if w == nil {
		t.Skip("this system cannot watch pages")
	}
	defer w.Close()
	base, errno := mmap(0, pages*PageSize, 0)
	require.Zero(t, errno)
	defer unmap(base, pages*PageSize)
	written := func() (list []int) {
		w.Written(base, base+pages*PageSize, func(from, to abi.Addr) {
			for ; from < to; from += PageSize {
				list = append(list, int((from-base)/PageSize))
			}
		})
		return list
	}
	assert.Len(t, written(), pages, "nothing is known of a range that is not watched")

	advise(base, pages*PageSize, syscall.MADV_NOHUGEPAGE)
	w.Add(base, base+pages*PageSize)
	for range 2 {
		w.Forget(base, base+pages*PageSize)
		assert.Empty(t, written())
		var want []int // more runs than one call returns
		for page := 1; page < pages; page += 3 {
			(base + abi.Addr(page)*PageSize).Store(1)
			want = append(want, page)
		}
		assert.Equal(t, want, written())
	}

	w.Forget(base, base+pages*PageSize)
	require.NoError(t, w.faults.Close())
	assert.Len(t, written(), pages, "nor once the program has closed the descriptor")
}
