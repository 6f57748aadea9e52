// Package bytecode runs the code that GHCi and Template Haskell make.
//
// Bytecode works on the thread's own stack, with the same frames and objects as compiled
// code, so each can call the other and the rest of the runtime knows little of it. A BCO
// runs to its end in one go (execute.go) and finishes by entering a closure or returning.
// When what comes next is bytecode too, control stays here; anything else is left to the
// machine side, which comes back through a request.
//
// A result on its way to a continuation is always in a frame of its own, such as
// stg_ret_p. So a thread can be stopped, like compiled code, as a BCO starts.
package bytecode

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// step is what to do next: run bco, or if there is none, leave for code.
type step struct {
	bco *abi.BCO
	// resumed is set if the BCO has already stopped at its breakpoint.
	resumed bool
	code    abi.Addr
}

func run(c *sched.Cap, next step) abi.Addr {
	for next.bco != nil {
		next = execute(c, next.bco, next.resumed)
	}
	return next.code
}

// Call runs the function in R1, whose arguments are on the stack.
func Call(c *sched.Cap) abi.Addr { return run(c, call(c, c.Arg(0).BCO(), false)) }

// Resume is Call for a function that goes on after its breakpoint.
func Resume(c *sched.Cap) abi.Addr { return run(c, call(c, c.Arg(0).BCO(), true)) }

// Enter evaluates the thunk in R1.
func Enter(c *sched.Cap) abi.Addr { return run(c, evaluate(c, c.Arg(0))) }

// Continue passes the result that is on top of the stack to the continuation below it.
func Continue(c *sched.Cap) abi.Addr { return run(c, deliver(c)) }

// spareStack covers the frames that the interpreter adds to what the compiler counted.
const spareStack = 8

func stackNeed(bco *abi.BCO, least abi.Addr) abi.Addr {
	if code := codeOf(bco); code.instruction() == checkStack {
		return (code.operand() + spareStack) * abi.Word
	}
	return least * abi.Word
}

// A result's frame may lie in the reserved words, so a need of nothing is always met.
func hasStack(c *sched.Cap, need abi.Addr) bool { return need == 0 || c.Sp-need >= c.SpLim }

// mayRun is the stack and heap check. A BCO counts on the logical clock like a request.
func mayRun(c *sched.Cap, stack abi.Addr) bool {
	c.Budget--
	return hasStack(c, stack) && c.Hp < c.HpLim && c.Budget >= 0
}

// stop follows a failed mayRun, once the thread is resumable.
func stop(c *sched.Cap, stack abi.Addr) step {
	if hasStack(c, stack) {
		c.Hp, c.HpAlloc = c.Hp+abi.Word, abi.Word
	}
	return step{code: c.CheckFailed()}
}

func call(c *sched.Cap, bco *abi.BCO, resumed bool) step {
	need := stackNeed(bco, uncheckedStack+spareStack)
	if mayRun(c, need) {
		return step{bco: bco, resumed: resumed}
	}
	frame := abi.Sym.CallBytecodeFrame
	if resumed {
		frame = abi.Sym.ResumeBytecodeFrame
	}
	c.Push(abi.Addr(bco.Closure()))
	c.Push(abi.Addr(frame))
	return stop(c, need)
}

// deliver takes a result frame on top of the stack to whatever is below it.
func deliver(c *sched.Cap) step {
	result := abi.Frame(c.Sp)
	below := result.Next()
	if below.Info().Type() != abi.RetBCO {
		return step{code: c.Return()}
	}
	// The function that pushed the continuation has checked for its stack, unless that is huge.
	bco := below.Slot(abi.BytecodeFrameBCO).Closure().BCO()
	need := stackNeed(bco, 0)
	if !mayRun(c, need) {
		return stop(c, need)
	}
	// GHC's stack offsets count the result's frame only for some kinds.
	if below.Info() == abi.Sym.AwaitLiftedFrame || !has.FramedBytecodeResults && result.Info() != abi.Sym.ReturnTupleFrame {
		c.Sp += abi.Word
	}
	return step{bco: bco}
}

// evaluate enters p.
func evaluate(c *sched.Cap, p abi.Closure) step {
	p = p.Follow()
	if p.Tag() != 0 {
		if abi.Frame(c.Sp).Info().Type() != abi.RetBCO {
			return step{code: c.ReturnValue(p)}
		}
		c.Push(abi.Addr(p))
		c.Push(abi.Addr(abi.Sym.ReturnPointerFrame))
		return deliver(c)
	}
	switch info := p.Info(); info.Type() {
	case abi.AP:
		return start(c, p, info, abi.APHeaderSize)
	case abi.BCOType:
		if saturates(c, p.BCO().Arity) {
			c.Sp += abi.Word
			return call(c, p.BCO(), false)
		}
	case abi.PAP:
		if fun, _, _ := p.Application(abi.PAPHeaderSize); fun.Closure().Untag().Type() == abi.BCOType && saturates(c, *p.Field(0).Uint32()) {
			return start(c, p, info, abi.PAPHeaderSize)
		}
	}
	c.R[0] = abi.Addr(p)
	return step{code: abi.Sym.Evaluate}
}

func applyFrames() *[len(abi.BytecodeApplyPatterns)]abi.Info {
	return abi.At[[len(abi.BytecodeApplyPatterns)]abi.Info](abi.Sym.BytecodeApplyFrames)
}

// saturates reports that the frame on top applies a function to exactly arity arguments.
func saturates(c *sched.Cap, arity uint32) bool {
	frames, top := applyFrames(), abi.Frame(c.Sp).Info()
	if pointers := int(arity) - 1 + applyP - applyN; pointers < len(frames) && top == frames[pointers] {
		return true
	}
	return arity == 1 && top == frames[applyV-applyN]
}

// start runs the code of a thunk, or of a function that the frame on top saturates.
func start(c *sched.Cap, p abi.Closure, info abi.Info, header abi.Addr) step {
	fun, args, words := p.Application(header)
	if need := words*abi.Word + abi.UpdateFrameSize; c.Sp-need < c.SpLim {
		c.Push(abi.Addr(p))
		c.Push(abi.Addr(abi.Sym.EnterFrame))
		return stop(c, need)
	}
	if info == abi.Sym.BytecodeThunk {
		c.Sp = thread.PushUpdate(c.Sp, abi.Sym.UpdateFrame, p, c.CCCS)
	} else if header == abi.PAPHeaderSize {
		c.Sp += abi.Word
	}
	c.Sp -= words * abi.Word
	copyWords(c.Sp, args, words)
	return call(c, fun.Closure().BCO(), false)
}

// copyWords goes from the last word down, so to may lie above from and overlap it.
func copyWords(to, from, words abi.Addr) {
	for ; words > 0; words-- {
		(to + (words-1)*abi.Word).Store((from + (words-1)*abi.Word).Load())
	}
}
