package thread

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Note [Claiming thunks]
//
// Entering a thunk only pushes an update frame. Claiming it later turns it into
// a black hole, which frees its variables and makes other threads wait for it.
// A thread claims its thunks before a collection, when it is preempted, and when
// it waits for a black hole. It does not when it blocks or calls out, which is
// what makes those cheap; at worst some pure work is done twice.
//
// noDuplicate# must not let that happen. With several capabilities it always
// claims. With one, nothing else can run until the thread leaves the capability,
// so two flags put the work off:
//
//   - Promised: noDuplicate# has been passed. Claim before leaving.
//   - Paused: the thread left without claiming. Claim at the next noDuplicate#.
//
// Unclaimed marks a thread that has run since the last collection.

type pendingUpdate struct {
	chunk *abi.Stack
	frame abi.Frame
}

// ClaimOptions say what Claim may do to the stack.
type ClaimOptions struct {
	// Restart lets a thread that duplicates another's work drop it and wait for
	// the result instead. Otherwise that frame and those above stay unclaimed.
	Restart bool
}

// Claim makes t the owner of the thunks that it is evaluating. It works from the
// bottom up, so a thunk that needs itself is owned by its outermost frame. It merges
// adjacent update frames now, since it never looks at a claimed frame again.
func (c *Context) Claim(t *abi.TSO, options ClaimOptions) {
	t.Flags &^= abi.Promised | abi.Paused
	below := c.findUpdates(t)
	var gap squeezer
	for _, u := range slices.Backward(c.updates) {
		if u.chunk != gap.chunk {
			gap.close()
			gap = squeezer{chunk: u.chunk}
		}
		owner := t.Closure()
		merge := c.Config.Squeeze && u.frame+abi.UpdateFrameSize == below.frame
		if merge {
			owner = below.thunk
		}
		thunk := u.frame.Updatee()
		switch {
		case u.frame.Info() == abi.Sym.OwnedUpdateFrame:
			// A thunk that others wait for keeps its frame.
			merge = merge && c.Swap(thunk, t.Closure(), owner)
		case !c.blackHole(thunk, owner):
			duplicate := u.frame + abi.Frame(gap.size)
			gap.close()
			c.abandonDuplicate(t, u.chunk, duplicate, options.Restart)
			return
		}
		if merge {
			gap.remove(u.frame)
			below.frame = u.frame
			continue
		}
		u.frame.SetInfo(abi.Sym.ClaimedUpdateFrame)
		below = claimed{u.frame, thunk}
	}
	gap.close()
}

type claimed struct {
	frame abi.Frame
	thunk abi.Closure
}

// findUpdates lists the unclaimed update frames, top first, and returns the
// claimed one below them, if it met one.
func (c *Context) findUpdates(t *abi.TSO) claimed {
	c.updates = c.updates[:0]
	for s := t.Stack; s != nil && !s.Claimed; s = s.Below() {
		s.Claimed = s != t.Stack
		for f, end := abi.Frame(s.Sp), abi.Frame(s.End()); f < end; {
			if f = f.SkipPlain(); f.Info().Type() != abi.UpdateFrame {
				f = f.Next()
				continue
			}
			if f.Info() == abi.Sym.ClaimedUpdateFrame {
				return claimed{f, f.Updatee()}
			}
			if f.Info() == abi.Sym.OwnedUpdateFrame {
				c.Adopt(f.Updatee())
			}
			c.updates = host.Append(c.updates, pendingUpdate{s, f})
			f += abi.UpdateFrameSize
		}
	}
	return claimed{}
}

// blackHole points an unevaluated thunk at its owner, or at the thunk that will
// get the same value. It fails if the thunk is a black hole already.
func (c *Context) blackHole(thunk, owner abi.Closure) bool {
	info := thunk.Info()
	if !info.Type().IsThunk() || c.Parallel() && !abi.Addr(thunk).CAS(abi.Addr(info), abi.Addr(abi.Sym.WhiteHole)) {
		return false
	}
	c.Overwrite(thunk, owner)
	return true
}

func (c *Context) abandonDuplicate(t *abi.TSO, chunk *abi.Stack, frame abi.Frame, restart bool) {
	if restart {
		c.freeze(t, freezeTarget{update: frame})
		return
	}
	t.Flags |= abi.Paused
	for s := t.Stack; s != chunk; s = s.Below() {
		s.Claimed = false
	}
	chunk.Claimed = false
}

// squeezer removes frames from one chunk, bottom first, moving each word once.
type squeezer struct {
	chunk *abi.Stack
	size  abi.Addr // of the frames removed
	above abi.Addr // what lies above this address has yet to move down by size
}

func (q *squeezer) slide(from abi.Addr) {
	if q.size != 0 && from != q.above {
		abi.Move(from+q.size, from, q.above-from)
	}
}

func (q *squeezer) remove(f abi.Frame) {
	q.slide(abi.Addr(f) + abi.UpdateFrameSize)
	q.size, q.above = q.size+abi.UpdateFrameSize, abi.Addr(f)
}

func (q *squeezer) close() {
	if q.size != 0 {
		q.slide(q.chunk.Sp)
		q.chunk.Sp += q.size
	}
}
