package inspect

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// marks is a set of addresses in the heap, which numbers them in order. It takes a fiftieth of the memory that they span.
type marks struct {
	// Each range starts at a multiple of its size, and is used from there.
	ranges [(abi.CompactBase-abi.OldBase)>>rangeShift + 1<<(40-rangeShift)][]*markPage
}

const rangeShift, pageShift = 38, 16

type markPage struct {
	bits [1 << pageShift / abi.Word / 64]uint64
	// first is the number of the page's first address, and before counts from there to each word of bits.
	first  int
	before [1 << pageShift / abi.Word / 64]uint16
}

func (m *marks) find(c abi.Closure) (page *markPage, word int, bit uint64) {
	pages, at := &m.ranges[(c-abi.OldBase)>>rangeShift], int(c&(1<<rangeShift-1)>>pageShift)
	if at >= len(*pages) {
		*pages = append(*pages, make([]*markPage, at+1-len(*pages))...)
	}
	if (*pages)[at] == nil {
		(*pages)[at] = new(markPage)
	}
	slot := c & (1<<pageShift - 1) / abi.Word
	return (*pages)[at], int(slot / 64), 1 << (slot % 64)
}

// add reports whether c is new.
func (m *marks) add(c abi.Closure) bool {
	page, word, bit := m.find(c)
	was := page.bits[word]
	page.bits[word] |= bit
	return was&bit == 0
}

func (m *marks) has(c abi.Closure) bool {
	page, word, bit := m.find(c)
	return page.bits[word]&bit != 0
}

func (m *marks) eachPage(f func(start abi.Closure, page *markPage)) {
	for r, pages := range m.ranges {
		for at, page := range pages {
			if page != nil {
				f(abi.OldBase+abi.Closure(r)<<rangeShift+abi.Closure(at)<<pageShift, page)
			}
		}
	}
}

// close readies number, and returns the size of the set.
func (m *marks) close() (count int) {
	m.eachPage(func(_ abi.Closure, page *markPage) {
		page.first = count
		for i, word := range page.bits {
			page.before[i] = uint16(count - page.first)
			count += bits.OnesCount64(word)
		}
	})
	return count
}

func (m *marks) number(c abi.Closure) int {
	page, word, bit := m.find(c)
	return page.first + int(page.before[word]) + bits.OnesCount64(page.bits[word]&(bit-1))
}

func (m *marks) each(f func(abi.Closure)) {
	m.eachPage(func(start abi.Closure, page *markPage) {
		for i, word := range page.bits {
			for ; word != 0; word &= word - 1 {
				f(start + abi.Closure(64*i+bits.TrailingZeros64(word))*abi.Word)
			}
		}
	})
}
