package conc

import (
	"math/bits"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// sparkPool is Go's part of abi.SparkPool.
type sparkPool struct {
	ring                          []abi.Closure
	converted, collected, fizzled uint64
}

func (c *Cap) initSparks(most int) {
	c.sparks.ring = make([]abi.Closure, 1<<bits.Len(uint(max(most, 2)-1)))
	c.Sparks.Ring, c.Sparks.Mask = abi.AddrOf(&c.sparks.ring[0]), abi.Addr(len(c.sparks.ring)-1)
}

// SparkCounts are the capability's totals, in the order of observe.Counts.
func (c *Cap) SparkCounts() [7]uint64 {
	pool, own := &c.Sparks, &c.sparks
	return [...]uint64{uint64(pool.Created), uint64(pool.Dud), uint64(pool.Overflowed), own.converted, own.collected, own.fizzled, uint64(pool.Len())}
}

// AnySparks reports whether some capability has one.
func (c *Cap) AnySparks() bool {
	return slices.ContainsFunc(c.Set.All(), func(other *capability.Cap) bool { return other.Sparks.Len() > 0 })
}

// SparkThread returns a new thread that evaluates sparks, if there are any.
func (c *Cap) SparkThread() *abi.TSO {
	if !c.Enabled() || !c.AnySparks() {
		return nil
	}
	t := c.NewThread()
	thread.PushAction(t, abi.Sym.RunSparks)
	c.Emit(observe.SparkThreadCreated, t, 0, 0)
	return t
}

func worthSparking(p abi.Closure) bool { return p.Tag() == 0 && p.Type().IsThunk() }

// TakeSpark returns the oldest spark of any capability. Threads come first, so
// it returns zero if one is waiting here.
func (c *Cap) TakeSpark() abi.Closure {
	caps := c.Set.All()
	for i := 0; i < len(caps) && c.Queue.Len() == 0 && c.Enabled(); {
		from := Of(caps[(c.No+i)%len(caps)])
		head := abi.AddrOf(&from.Sparks.Head)
		at := head.LoadAcquire()
		if at == abi.AddrOf(&from.Sparks.Tail).LoadAcquire() {
			i++
			continue
		}
		spark := from.sparks.ring[at&from.Sparks.Mask]
		if head.CAS(at, at+1) {
			if worthSparking(spark) {
				c.sparks.converted++
				return spark
			}
			c.sparks.fizzled++
		}
	}
	return 0
}

// PruneSparks keeps the sparks that something else still needs and that nobody
// has started on.
func (c *Cap) PruneSparks(collector *gc.Collector) {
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
