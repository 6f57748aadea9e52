package heap

import (
	"math/bits"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// BeginSweep is called once the marks are complete, and no cursor has a block. From then on
// a block is handed out only after it has been swept.
func (s *Blocks) BeginSweep() {
	s.emptyFile()
	s.handedOut = s.handedOut[:0]
	s.sweep, s.unswept = !s.sweep, s.size
}

func (s *Blocks) emptyFile() {
	for class := range s.holed {
		s.holed[class] = s.holed[class][:0]
	}
	s.roomy, s.crumbs = 0, 0
}

// Sweeping reports whether some blocks have yet to be swept.
func (s *Blocks) Sweeping() bool { return s.unswept > 0 }

// Sweep frees what is unmarked in up to n blocks, and clears their marks. It returns what is left of n.
func (s *Blocks) Sweep(n int) int {
	for n > 0 && s.Sweeping() {
		s.unswept -= BlockSize
		a := s.arena.Base + s.unswept
		if b := blockOf(a); b.inUse && b.sweep != s.sweep {
			b.sweep, b.notice, b.free = s.sweep, 0, 0
			marks := Marks.ofBlock(a)
			if s.hasArrays {
				s.SweptArrays += Arrays.ofBlock(a).keepOnly(marks)
			}
			*Taken.ofBlock(a), *marks = *marks, blockBits{}
			s.file(a)
			n--
		}
	}
	return n
}

func (b *blockBits) keepOnly(live *blockBits) (cleared int) {
	for i, word := range b {
		if word&^live[i] != 0 { // a needless store would make the page resident
			b[i], cleared = word&live[i], cleared+bits.OnesCount64(word&^live[i])
		}
	}
	return cleared
}

// SweepYoung reclaims the pinned objects that a minor collection did not make old.
func (s *Blocks) SweepYoung() {
	for _, a := range slices.Backward(s.handedOut) {
		s.file(a)
	}
	s.handedOut = s.handedOut[:0]
}

func (s *Blocks) eachInUse(f func(a abi.Addr, b *block)) {
	for a := s.arena.Base; a < s.arena.Base+s.size; a += BlockSize {
		if b := blockOf(a); b.inUse {
			f(a, b)
		}
	}
}

// Unmark undoes a marking that is given up.
func (s *Blocks) Unmark() {
	s.eachInUse(func(a abi.Addr, b *block) { b.notice, *Marks.ofBlock(a) = 0, blockBits{} })
}

// EvacuateSparse picks the blocks that are at most half used, the emptiest first, as far as their
// objects fit in room bytes. Until the next sweep only empty blocks are handed out.
func (s *Blocks) EvacuateSparse(room abi.Addr) {
	s.pickToEvacuate(func(used, moved, _ abi.Addr) bool { return used <= BlockSize/2 && moved <= room })
	s.emptyFile()
}

// EvacuateIntoHoles picks as many blocks as the holes of the others, and room bytes, can take in.
// That makes the space about as small as it can be, for little memory meanwhile.
func (s *Blocks) EvacuateIntoHoles(room abi.Addr) {
	s.pickToEvacuate(func(_, moved, holesLeft abi.Addr) bool { return moved <= room+holesLeft-holesLeft/4 })
	for class, list := range s.holed {
		s.holed[class] = slices.DeleteFunc(list, func(a abi.Addr) bool {
			b := blockOf(a)
			if b.notice == Evacuate {
				*s.tally(b) -= abi.Addr(b.free)
			}
			return b.notice == Evacuate
		})
	}
}

// pickToEvacuate goes through the blocks on file, the emptiest first, for as long as accept holds.
func (s *Blocks) pickToEvacuate(accept func(used, moved, holesLeft abi.Addr) bool) {
	const grain = BlockSize / 32
	var counts [BlockSize / grain]abi.Addr // of the blocks with that many grains free
	s.eachInUse(func(_ abi.Addr, b *block) { counts[b.free/grain]++ })
	moved, holesLeft := abi.Addr(0), s.roomy+s.crumbs
	for grains := abi.Addr(len(counts)) - 1; grains > 0; grains-- {
		all, used := counts[grains], BlockSize-grains*grain
		for counts[grains] = 0; counts[grains] < all && accept(used, moved+used, holesLeft); counts[grains]++ {
			moved, holesLeft = moved+used, holesLeft-grains*grain
		}
	}
	counts[0] = 0
	s.eachInUse(func(_ abi.Addr, b *block) {
		if wanted := &counts[b.free/grain]; *wanted > 0 {
			*wanted--
			b.notice = Evacuate
		}
	})
}
