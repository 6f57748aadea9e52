// Package thread holds the mechanisms that work on one Haskell thread: its
// stack, the thunks that it evaluates, and unwinding for exceptions. When to use
// them is for packages conc and sched to decide.
//
// Unless a method says otherwise, the thread's stack pointer must be saved in
// its top chunk, and the caller must be the only one who can touch the thread.
package thread

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Config is what all capabilities share.
type Config struct {
	// Sizes in bytes. Buffer is how much of a full chunk moves to the new one,
	// so that a loop at the boundary does not cross it each time round.
	FirstStack, Chunk, Buffer, MaxStack abi.Addr
	Squeeze                             bool

	// Holes guards every black hole's queue.
	Holes abi.Lock
}

// Waker makes a blocked thread runnable.
type Waker interface{ Wake(*abi.TSO) }

// Context is one capability's means of working on threads.
type Context struct {
	heap.Local
	Config *Config
	Waker  Waker

	updates []pendingUpdate
}

// Create returns a runnable thread that has only its stop frame.
func (c *Context) Create(id uint64) *abi.TSO {
	s := c.newChunk(c.Config.FirstStack)
	s.Push2(abi.Sym.StopFrame, 0)
	t := heap.Make[abi.TSO](&c.Local, abi.Sym.TSO)
	t.Stack, t.StackWords, t.Dirty = s, s.Words, true
	t.SetID(id)
	if abi.Profiled {
		*t.Costs() = abi.MainCosts.Stack()
	}
	c.NewThreadsLock.Acquire()
	c.NewThreads = host.Append(c.NewThreads, t.Closure())
	c.NewThreadsLock.Release()
	return t
}

// PushAction makes t run the IO action when it is next resumed.
func PushAction(t *abi.TSO, action abi.Closure) {
	t.Stack.Push(abi.Addr(abi.Sym.ApplyVFrame))
	t.Stack.Push2(abi.Sym.EnterFrame, action)
}

// PushUpdate pushes an update frame on the stack at sp, and returns the new top. If
// profiled, the frame restores the cost-centre stack ccs.
func PushUpdate(sp abi.Addr, frame abi.Info, thunk abi.Closure, ccs *abi.CostStack) abi.Addr {
	sp -= abi.UpdateFrameSize
	sp.Store(abi.Addr(frame))
	abi.Closure(sp).SetCosts(ccs)
	(sp + abi.HeaderSize).SetClosure(thunk)
	return sp
}

// PushRetry pushes a frame that jumps to code with args in the registers. Bit i
// of pointers says that args[i] is a pointer.
func PushRetry(s *abi.Stack, code abi.Addr, pointers uint8, args ...abi.Addr) {
	s.Sp -= abi.RetryFrameWords * abi.Word
	words := abi.At[[abi.RetryFrameWords]abi.Addr](s.Sp)
	*words = [abi.RetryFrameWords]abi.Addr{0: abi.Addr(abi.Sym.RetryFrame), abi.RetryCode: code}
	for i, arg := range args {
		if pointers>>i&1 != 0 {
			words[abi.RetryPointers+i] = arg
		} else {
			words[abi.RetryPlain+i] = arg
		}
	}
}

// NewThunk returns a thunk with the given free variables.
func (c *Context) NewThunk(info abi.Info, vars ...abi.Closure) abi.Closure {
	thunk := c.New(info, abi.ThunkHeaderSize+abi.Addr(len(vars))*abi.Word)
	copy(abi.Slice[abi.Closure](abi.Addr(thunk)+abi.ThunkHeaderSize, len(vars)), vars)
	return thunk
}

// Box returns a constructor of one word, such as I#.
func (c *Context) Box(con abi.Info, value abi.Addr) abi.Closure {
	box := c.New(con, abi.HeaderSize+abi.Word)
	box.Field(0).Store(value)
	return box | 1
}

// Apply returns a thunk for f applied to the arguments.
func (c *Context) Apply(f abi.Closure, args ...abi.Closure) abi.Closure {
	for _, arg := range args {
		f = c.NewThunk(abi.Sym.Apply2Thunk, f, arg)
	}
	return f
}

// Enqueue adds t at the back of the ring that starts at head, a field of owner. The caller
// locks the ring.
func (c *Context) Enqueue(owner abi.Closure, head **abi.TSO, t *abi.TSO) {
	first := *head
	if first == nil {
		first = t
		c.link(t, t)
	} else {
		last := first.Prev
		c.link(t, first)
		c.link(last, t)
	}
	heap.Store(&c.Local, owner, head, first)
}

// Dequeue removes t from its ring.
func (c *Context) Dequeue(owner abi.Closure, head **abi.TSO, t *abi.TSO) {
	next, prev := t.Next, t.Prev
	t.Next, t.Prev = nil, nil
	if next == t {
		*head = nil
		return
	}
	c.link(prev, next)
	if *head == t {
		heap.Store(&c.Local, owner, head, next)
	}
}

func (c *Context) link(before, after *abi.TSO) {
	heap.StoreInThread(&c.Local, after, &after.Prev, before)
	heap.StoreInThread(&c.Local, before, &before.Next, after)
}
