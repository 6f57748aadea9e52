package conc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/interleave"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/world"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// scene is capabilities that run threads whose code is a list of steps. No thread has a
// handler, so an exception ends it.
type scene struct {
	sched.Plain
	*interleave.Run
	t         *testing.T
	set       *capability.Set
	shared    *conc.Shared
	mvar      *abi.MVar
	exception abi.Closure
	threads   []*script
}

type script struct {
	*abi.TSO
	steps []step
	// target is whom its last step threw to, and hit says that a throw to it has returned.
	target *script
	hit    bool
}

// step returns zero if the thread has left the capability.
type step func(s *scene, c *conc.Cap, me *script) abi.Addr

func newScene(t *testing.T, r *interleave.Run) *scene {
	w := rtstest.New(t)
	s := &scene{Run: r, t: t, exception: w.Con(0)}
	s.set = capability.NewSet(s, world.Linux{}, new(gate.Shared), w.Collector)
	s.shared, s.set.Events = conc.NewShared(s.set), s
	s.set.Configure(flags.Defaults(flags.Program{}), s, s, 0)
	s.set.Resize(2+r.IntN(2), 1<<20, 1<<20)
	s.mvar = heap.Make[abi.MVar](&w.Local, abi.Sym.MVarDirty)
	for _, c := range s.set.All() {
		s.set.Arrive(&gate.Task{Errno: abi.Addr(w.Con(0).Untag())}, nil).Acquire(c.No, world.Only)
		c.Request = &capability.Signature{}
		r.Go(func() { s.loop(conc.Of(c)) })
	}
	return s
}

// Event lets others run in the middle of blocking, waking and loading a thread.
func (s *scene) Event(observe.Event) { s.Yield() }

func (s *scene) NewCap() *capability.Cap {
	c := new(conc.Cap)
	s.shared.Prepare(c)
	return c.Core()
}

func (s *scene) NewTask() *capability.Task        { return new(capability.Task) }
func (s *scene) Work(*capability.Task)            { s.t.Error("a worker was started") }
func (s *scene) Answer(*capability.Task) abi.Addr { return 0 }

func (s *scene) fork(mask abi.Mask, steps ...step) *script {
	c := s.set.All()[s.IntN(len(s.set.All()))]
	thread := &script{TSO: c.NewThread(), steps: steps}
	thread.Mask = mask
	s.threads = append(s.threads, thread)
	c.MakeRunnable(thread.TSO, runq.Ready)
	return thread
}

func (s *scene) loop(c *conc.Cap) {
	for {
		s.Until(func() bool { return c.Queue.Len() > 0 })
		if t := c.Queue.Pop(); c.Start(t) {
			c.Load(t)
			s.run(c, s.threads[t.ID()-1])
		}
	}
}

func (s *scene) run(c *conc.Cap, me *script) {
	for bottom := c.Sp; ; {
		if me.target != nil {
			me.target.hit, me.target = true, nil
		}
		if me.Deliverable() && c.Deliver() == 0 {
			return
		}
		s.Yield()
		assert.False(s.t, me.hit, "a thread goes on after a throw to it has returned")
		if len(me.steps) == 0 {
			c.Exit(abi.Finished, 0)
			return
		}
		all := me.steps
		me.steps = all[1:]
		if all[0](s, c, me) == 0 {
			return
		}
		if c.Sp != bottom { // the step was refused, and has asked to be made again
			c.Sp, me.steps, me.target = bottom, all, nil
		}
	}
}

func throwTo(i int) step {
	return func(s *scene, c *conc.Cap, me *script) abi.Addr {
		me.target = s.threads[i]
		return c.ThrowTo(me.target.TSO, s.exception)
	}
}

func setMask(mask abi.Mask) step {
	return func(_ *scene, c *conc.Cap, me *script) abi.Addr {
		me.Mask = mask
		return c.Return()
	}
}

func take(s *scene, c *conc.Cap, _ *script) abi.Addr { return c.TakeMVar(s.mvar) }
func put(s *scene, c *conc.Cap, _ *script) abi.Addr  { return c.PutMVar(s.mvar, s.exception) }

func yield(_ *scene, c *conc.Cap, me *script) abi.Addr {
	c.Unload(observe.Yielded)
	me.State = abi.Runnable
	c.Queue.Push(me.TSO)
	return 0
}

var masks = []abi.Mask{abi.Unmasked, abi.MaskedInterruptible, abi.MaskedUninterruptible}

func TestThrowToAmongRandomThreads(t *testing.T) {
	interleave.Each(t, 1000, func(t *testing.T, r *interleave.Run) {
		const threads = 4
		s := newScene(t, r)
		for i := range threads {
			var steps []step
			for range 4 {
				other := (i + 1 + r.IntN(threads-1)) % threads
				steps = append(steps, []step{throwTo(other), setMask(masks[r.IntN(3)]), take, put, yield}[r.IntN(5)])
			}
			s.fork(masks[r.IntN(3)], steps...)
		}
		r.Settle()
		for _, thread := range s.threads {
			s.checkAtRest(thread)
		}
	})
}

func (s *scene) checkAtRest(thread *script) {
	t := s.t
	switch thread.State {
	case abi.Finished:
		return
	case abi.Killed:
		assert.NotEqual(t, abi.MaskedUninterruptible, thread.Mask, "an uninterruptible thread was killed")
		return
	case abi.TakingMVar:
		assert.Zero(t, s.mvar.Value, "a taker waits for a full MVar")
	case abi.PuttingMVar:
		assert.NotZero(t, s.mvar.Value, "a putter waits for an empty MVar")
	case abi.Throwing:
		assert.False(t, thread.target.Done(), "a thrower waits for a thread that has ended")
		assert.Equal(t, abi.MaskedUninterruptible, thread.target.Mask, "a thrower waits for a thread that it could interrupt")
	default:
		t.Errorf("thread %d is lost in state %d", thread.ID(), thread.State)
	}
	assert.False(t, thread.hit, "a thread is alive after a throw to it has returned")
}

func TestOneOfTwoMaskedThrowersSurvives(t *testing.T) {
	interleave.Each(t, 200, func(t *testing.T, r *interleave.Run) {
		s := newScene(t, r)
		a, b := s.fork(abi.MaskedInterruptible, throwTo(1)), s.fork(abi.MaskedInterruptible, throwTo(0))
		r.Settle()
		assert.ElementsMatch(t, []abi.State{abi.Finished, abi.Killed}, []abi.State{a.State, b.State})
	})
}

func TestThrowReachesAThreadThatIsAboutToBlock(t *testing.T) {
	interleave.Each(t, 200, func(t *testing.T, r *interleave.Run) {
		s := newScene(t, r)
		taker, thrower := s.fork(abi.MaskedInterruptible, yield, take), s.fork(abi.Unmasked, throwTo(0))
		r.Settle()
		assert.Equal(t, []abi.State{abi.Killed, abi.Finished}, []abi.State{taker.State, thrower.State})
		assert.Nil(t, s.mvar.Waiters)
	})
}
