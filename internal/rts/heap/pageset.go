package heap

import (
	"math/bits"
)

// pageSet is a set of page numbers.
type pageSet struct {
	words []uint64 // the last is not zero after takeLast has looked at it
	count int
}

// maskOf returns the bits of word i that stand for the pages from first to end.
func maskOf(i, first, end uint32) uint64 {
	return ^uint64(0) << (max(first, i*64) - i*64) & (^uint64(0) >> (i*64 + 64 - min(end, i*64+64)))
}

func (s *pageSet) add(first, end uint32) {
	for uint32(len(s.words))*64 < end {
		s.words = append(s.words, 0)
	}
	for i := first / 64; i*64 < end; i++ {
		mask := maskOf(i, first, end)
		s.count += bits.OnesCount64(mask &^ s.words[i])
		s.words[i] |= mask
	}
}

func (s *pageSet) remove(first, end uint32) {
	for i := first / 64; i*64 < end && int(i) < len(s.words); i++ {
		mask := maskOf(i, first, end)
		s.count -= bits.OnesCount64(mask & s.words[i])
		s.words[i] &^= mask
	}
}

// takeLast removes up to most pages from the end of the highest run. The set is not empty.
func (s *pageSet) takeLast(most uint32) (first, end uint32) {
	last := len(s.words) - 1
	for s.words[last] == 0 {
		last--
	}
	s.words = s.words[:last+1]
	end = uint32(last*64 + bits.Len64(s.words[last]))
	for first = end; first > 0 && end-first < most && s.words[(first-1)/64]>>((first-1)%64)&1 != 0; {
		first--
	}
	s.remove(first, end)
	return first, end
}
