package heap

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// While the old space grows, the kernel's preparing of new pages takes longer than the
// copying into them. A pager can do that outside the pauses, a little ahead of the last block.
const (
	// worthPaging is the size from which a space repays a thread.
	worthPaging = 4 << 20
	smallStep   = 512 << 10
	maxLead     = 16 << 20
	// From worthHugePages on, a trace misses the TLB at most objects. Only the pager asks for huge
	// pages: one fault can take milliseconds in a virtual machine that returns free memory to its host.
	worthHugePages = 128 << 20
)

// WantsPager reports whether the space is large enough for Pager to be of use.
func (s *Blocks) WantsPager() bool { return s.size >= worthPaging }

// orderAhead tells the pager that the space has grown.
func (s *Blocks) orderAhead() {
	from, to, step := s.size, s.size+min(max(s.size/16, 4*smallStep), maxLead), abi.Addr(smallStep)
	if s.size >= worthHugePages {
		// The gap keeps the collector from meeting a page that is still being prepared.
		from, step = from+host.HugePageSize, host.HugePageSize
	}
	// The pager's advice splits the mapping. Linux joins the parts again only if they come from
	// one that has been touched, so an unadvised end must remain for the next growth to extend.
	if s.arena.TryGrow(to + host.PageSize) {
		s.ordered = to
		s.Pager.Order(s.arena.Base+from, s.arena.Base+to, step)
	}
}

// releaseAhead returns the pages that were prepared for growth that has not come, and their size.
func (s *Blocks) releaseAhead() abi.Addr {
	end := max(s.ordered, s.size)
	release(s.arena.Base+s.size, s.arena.Base+end)
	s.ordered = 0
	return end - s.size
}
