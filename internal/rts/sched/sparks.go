package sched

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

type sparkCounts struct {
	ring                          []abi.Closure
	converted, collected, fizzled uint64
}

func (c *Cap) initSparks() {
	c.sparks.ring = make([]abi.Closure, 1<<bits.Len(uint(max(c.RT.Options.MaxSparks, 2)-1)))
	c.Sparks.Ring, c.Sparks.Mask = abi.AddrOf(&c.sparks.ring[0]), abi.Addr(len(c.sparks.ring)-1)
}

// SparkCount is the number of sparks in the capability's pool.
func (c *Cap) SparkCount() abi.Addr {
	head := abi.AddrOf(&c.Sparks.Head).LoadAtomic()
	return abi.AddrOf(&c.Sparks.Tail).LoadAtomic() - head
}

func (rt *Runtime) hasSparks() bool {
	for _, c := range rt.caps {
		if c.SparkCount() > 0 {
			return true
		}
	}
	return false
}

// sparkThread returns a new thread that evaluates sparks, if there are any.
func (c *Cap) sparkThread() *abi.TSO {
	if c.No >= c.RT.enabled || !c.RT.hasSparks() {
		return nil
	}
	t := c.NewThread()
	thread.PushAction(t, abi.Sym.RunSparks)
	c.emit(observe.SparkThreadCreated, t, 0, 0)
	return t
}

func worthSparking(p abi.Closure) bool { return p.Tag() == 0 && p.Type().IsThunk() }

// TakeSpark returns the oldest spark of any capability. Threads come first, so
// it returns zero if one is waiting here.
func (c *Cap) TakeSpark() abi.Closure {
	caps := c.RT.caps
	for i := 0; i < len(caps) && c.queued() == 0 && c.No < c.RT.enabled; {
		from := caps[(c.No+i)%len(caps)]
		head := abi.AddrOf(&from.Sparks.Head)
		at := head.LoadAtomic()
		if at == abi.AddrOf(&from.Sparks.Tail).LoadAtomic() {
			i++
			continue
		}
		if spark := from.sparks.ring[at&from.Sparks.Mask]; head.CAS(at, at+1) {
			if worthSparking(spark) {
				c.sparks.converted++
				return spark
			}
			c.sparks.fizzled++
		}
	}
	return 0
}

// pruneSparks keeps the sparks that something else still needs and that nobody
// has started on.
func (c *Cap) pruneSparks(collector *gc.Collector) {
	pool, ring := &c.Sparks, c.sparks.ring
	kept := pool.Head
	for i := pool.Head; i != pool.Tail; i++ {
		spark, alive := collector.Locate(ring[i&pool.Mask])
		switch {
		case !worthSparking(spark):
			c.sparks.fizzled++
		case !alive || collector.Unreached(spark):
			c.sparks.collected++
		default:
			ring[kept&pool.Mask] = spark
			kept++
		}
	}
	pool.Tail = kept
}
