// Package prim answers the requests of Haskell code: the out-of-line primops,
// and the slow paths of the Cmm layer.
package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/bytecode"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stm"
	"github.com/spindle-rts/spindle/schedule"
)

type handler = func(*sched.Cap) abi.Addr

func primop(symbol, args string, handle handler) sched.Request {
	return sched.Request{Symbol: symbol, Signature: capability.Signature{Args: args}, Handle: handle, Primop: true}
}

// point is a primop before which a seeded run may switch threads.
func point(kind schedule.Kind, symbol, args string, handle handler) sched.Request {
	r := primop(symbol, args, handle)
	r.Point, r.Kind = true, kind
	return r
}

// freeIf marks a primop that Cmm does itself in the cases for which cmmWould holds.
func freeIf(cmmWould func(*sched.Cap) bool, r sched.Request) sched.Request {
	r.Free = cmmWould
	return r
}

func internal(symbol string, handle handler) sched.Request {
	return sched.Request{Symbol: symbol, Handle: handle}
}

// Requests lists every request; its index is its number. A symbol that starts
// with sp_ is reached from Cmm, and the others straight from compiled code.
func Requests() []sched.Request {
	return append([]sched.Request{
		internal("stg_gc_noregs", (*sched.Cap).CheckFailed),
		internal("sp_check_failed_in_primop", checkFailedInPrimop),
		internal("sp_checkpoint", (*sched.Cap).Checkpoint),
		internal("sp_pop_chunk", popChunk),
		internal("sp_thread_done", func(c *sched.Cap) abi.Addr { return c.Exit(abi.Finished, c.Arg(0)) }),
		internal("sp_await_hole", func(c *sched.Cap) abi.Addr { return c.AwaitHole(c.Arg(0)) }),
		internal("sp_update_contended", updateContended),
		internal("sp_thaw", thaw),
		internal("sp_claim", (*sched.Cap).Claim),
		internal("sp_deliver", (*sched.Cap).Deliver),
		internal("sp_before_peek", func(c *sched.Cap) abi.Addr { return c.BeforeFastPrimop(schedule.Peek) }),
		internal("sp_before_modify", func(c *sched.Cap) abi.Addr { return c.BeforeFastPrimop(schedule.Modify) }),
		internal("sp_rerun", (*sched.Cap).Rerun),

		freeIf(fewBytes, primop("sp_newByteArray", "n", withRoom(0, 1, newByteArray))),
		freeIf(fitsPinned, primop("sp_newPinnedByteArray", "nn", withRoom(0, 1, newPinnedByteArray))),
		primop("sp_resizeByteArray", "pn", withRoom(1, 1, resizeByteArray)),
		freeIf(fewElements, primop("sp_newArray", "np", withRoom(0, abi.Word, newArray(&abi.Sym.ArrayDirty)))),
		freeIf(fewElements, primop("sp_newSmallArray", "np", withRoom(0, abi.Word, newArray(&abi.Sym.SmallArrayDirty)))),
		freeIf(fewCloned, primop("sp_cloneArray", "pnnn", withRoom(2, abi.Word, cloneArray))),
		primop("sp_copyArray", "pnpnn", copyArray),
		primop("sp_thawArray", "p", thawArray),

		freeIf(fullAndUnawaited, point(schedule.TakeMVar, "sp_takeMVar", "p", func(c *sched.Cap) abi.Addr { return c.TakeMVar(c.Arg(0).MVar()) })),
		freeIf(emptyAndUnawaited, point(schedule.PutMVar, "sp_putMVar", "pp", func(c *sched.Cap) abi.Addr { return c.PutMVar(c.Arg(0).MVar(), c.Arg(1)) })),
		freeIf(full, point(schedule.ReadMVar, "sp_readMVar", "p", func(c *sched.Cap) abi.Addr { return c.ReadMVar(c.Arg(0).MVar()) })),
		point(schedule.TryTakeMVar, "stg_tryTakeMVarzh", "p", func(c *sched.Cap) abi.Addr { return returnMaybe(c, c.TryTakeMVar(c.Arg(0).MVar())) }),
		point(schedule.TryPutMVar, "stg_tryPutMVarzh", "pp", tryPutMVar),
		primop("stg_readIOPortzh", "p", readIOPort),
		primop("stg_writeIOPortzh", "pp", tryPutMVar),

		point(schedule.Fork, "stg_forkzh", "p", func(c *sched.Cap) abi.Addr { return c.ReturnValue(c.Fork(c.Arg(0), sched.Anywhere).Closure()) }),
		point(schedule.Fork, "stg_forkOnzh", "np", forkOn),
		primop("sp_yield", "", (*sched.Cap).Yield),
		point(schedule.ThrowTo, "stg_killThreadzh", "pp", func(c *sched.Cap) abi.Addr { return c.ThrowTo(c.Arg(0).TSO(), c.Arg(1)) }),
		freeIf(handlerIsNear, primop("sp_raise", "p", raise)),
		primop("stg_threadStatuszh", "p", threadStatus),
		primop("stg_isCurrentThreadBoundzh", "", func(c *sched.Cap) abi.Addr { return returnBool(c, c.Set.Threaded && c.TSO.Task != 0) }),
		primop("stg_getThreadAllocationCounterzh", "", func(c *sched.Cap) abi.Addr { return returnWord(c, abi.Addr(c.AllocCounter())) }),
		primop("stg_setThreadAllocationCounterzh", "n", setAllocCounter),
		primop("stg_delayzh", "n", func(c *sched.Cap) abi.Addr { return c.Delay(int64(c.R[0])) }),
		primop("stg_waitReadzh", "n", func(c *sched.Cap) abi.Addr { return c.AwaitFile(int32(c.R[0]), iowait.Reading) }),
		primop("stg_waitWritezh", "n", func(c *sched.Cap) abi.Addr { return c.AwaitFile(int32(c.R[0]), iowait.Writing) }),
		primop("stg_getSparkzh", "", func(c *sched.Cap) abi.Addr { return returnMaybe(c, c.TakeSpark()) }),
		primop("stg_numSparkszh", "", func(c *sched.Cap) abi.Addr { return returnWord(c, c.Sparks.Len()) }),

		freeIf(hasSpareLog, point(schedule.Atomically, "sp_atomically", "p", func(c *sched.Cap) abi.Addr { return c.Atomically(c.Arg(0)) })),
		point(schedule.Commit, "sp_commit", "p", (*sched.Cap).CommitInTurn),
		primop("stg_retryzh", "", (*sched.Cap).Retry),
		freeIf(plainRead, primop("sp_readTVar", "p", readTVar)),
		freeIf(plainWrite, primop("sp_writeTVar", "pp", writeTVar)),

		primop("stg_mkWeakzh", "ppp", func(c *sched.Cap) abi.Addr { return makeWeak(c, c.Arg(2)) }),
		primop("stg_mkWeakNoFinalizzerzh", "pp", func(c *sched.Cap) abi.Addr { return makeWeak(c, 0) }),
		internal("stg_addCFinalizzerToWeakzh", addCFinalizer),
		internal("sp_deRefDoubtedWeak", deRefDoubtedWeak),
		primop("stg_finalizzeWeakzh", "p", finalizeWeak),
		primop("stg_makeStablePtrzh", "p", func(c *sched.Cap) abi.Addr { return returnWord(c, c.Set.Collector.NewStablePointer(c.Arg(0))) }),
		primop("stg_makeStableNamezh", "p", func(c *sched.Cap) abi.Addr { return c.ReturnValue(c.Set.Collector.Names.Of(&c.Local, c.Arg(0))) }),

		primop("stg_compactNewzh", "n", compactNew),
		primop("stg_compactResizzezh", "pn", compactResize),
		primop("stg_compactSizzezh", "p", compactSize),
		primop("stg_compactContainszh", "pp", compactContains),
		primop("stg_compactContainsAnyzh", "p", compactContainsAny),
		primop("sp_compact_advance", "p", compactAdvance),
		primop("stg_compactGetFirstBlockzh", "p", compactFirstBlock),
		primop("stg_compactGetNextBlockzh", "pn", compactNextBlock),
		primop("stg_compactAllocateBlockzh", "nn", compactAllocateBlock),
		primop("stg_compactFixupPointerszh", "nn", compactFixUp),

		internal("stg_newBCOzh", bytecode.NewBCO),
		primop("stg_mkApUpd0zh", "p", bytecode.NewThunk),
		internal("sp_call_bytecode", bytecode.Call),
		internal("sp_resume_bytecode", bytecode.Resume),
		internal("sp_enter_bytecode", bytecode.Enter),
		internal("sp_continue_bytecode", bytecode.Continue),
		internal("sp_tuple_arrives", bytecode.TupleArrives),
		internal("sp_return_tuple", bytecode.ReturnTuple),

		primop("stg_unpackClosurezh", "p", unpackClosure),
		primop("stg_closureSizzezh", "p", closureSize),
		primop("stg_getApStackValzh", "pn", frozenValue),
		internal("stg_traceEventzh", traceText(observe.Message)),
		internal("stg_traceMarkerzh", traceText(observe.Marker)),
		internal("stg_traceBinaryEventzh", traceBinary),
	}, optional()...)
}

func returnWord(c *sched.Cap, w abi.Addr) abi.Addr { return c.ReturnValue(abi.Closure(w)) }

func returnBool(c *sched.Cap, b bool) abi.Addr {
	if b {
		return returnWord(c, 1)
	}
	return returnWord(c, 0)
}

// returnMaybe returns (# 1, value #), or (# 0, _ #) for zero. The collector may
// see the second result either way, so it must be a closure.
func returnMaybe(c *sched.Cap, value abi.Closure) abi.Addr {
	if c.R[1] = abi.Addr(value); value == 0 {
		c.R[1] = abi.Addr(abi.Sym.Unit)
	}
	return returnBool(c, value != 0)
}

func checkFailedInPrimop(c *sched.Cap) abi.Addr {
	c.PushContinuation()
	return c.CheckFailed()
}

func popChunk(c *sched.Cap) abi.Addr {
	results := c.PopChunk(c.SaveStack())
	c.LoadStack()
	c.Continuation = (c.Sp + results).Load()
	return abi.Sym.AfterUnderflow
}

func updateContended(c *sched.Cap) abi.Addr {
	c.Update(c.TSO, abi.Frame(c.Sp).Updatee(), c.Arg(0))
	if abi.Profiled {
		c.CCCS = abi.Closure(c.Sp).Costs()
	}
	c.Sp += abi.UpdateFrameSize
	return c.Return()
}

func thaw(c *sched.Cap) abi.Addr {
	frozen := c.Arg(0)
	if c.R[0] = abi.Addr(c.Thaw(c.SaveStack(), frozen)); abi.Profiled && c.Arg(0) != frozen {
		c.CCCS = frozen.Costs()
	}
	c.LoadStack()
	return abi.Sym.Evaluate
}

func readTVar(c *sched.Cap) abi.Addr { return c.ReturnValue(stm.Read(&c.Local, c.Arg(0).TVar())) }

func writeTVar(c *sched.Cap) abi.Addr {
	stm.Write(&c.Local, c.Arg(0).TVar(), c.Arg(1))
	return c.Return()
}
