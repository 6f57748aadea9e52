package world

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// OS is all that the world needs of the kernel.
type OS interface {
	// Park waits until Unpark, or for a timeout that is not negative. It may return early. It
	// returns at once unless it can change t.Gate.Wake from Awake to Asleep.
	Park(t *Task, timeout time.Duration, mode gate.Mode)
	Unpark(t *Task)
	// Interrupt makes a system call of t's fail.
	Interrupt(t *Task)
	Now() time.Duration
	NewLock() sync.Locker
}

// Linux is the real OS.
type Linux struct{}

// Park waits in C, where a fork can leave the thread behind.
func (Linux) Park(t *Task, timeout time.Duration, mode gate.Mode) {
	t.Gate.Call(abi.Sym.Park, abi.AddrOf(t.Gate), abi.Addr(timeout), 0, mode)
}

func (Linux) Unpark(t *Task)       { host.FutexWake(&t.Gate.Wake) }
func (Linux) Interrupt(t *Task)    { host.Thread(t.Gate.Thread).Interrupt() }
func (Linux) Now() time.Duration   { return host.Elapsed() }
func (Linux) NewLock() sync.Locker { return new(host.Mutex) }

// States of gate.Task.Wake.
const (
	Awake = iota
	Signalled
	Asleep
)

// Forever is the timeout of a sleep that has none.
const Forever time.Duration = -1

func (w *World) wake(t *Task) {
	if atomic.SwapUint32(&t.Gate.Wake, Signalled) == Asleep {
		w.os.Unpark(t)
	}
}

// Sleep waits until the task is woken, and may return early.
func (w *World) Sleep(t *Task, timeout time.Duration) {
	if atomic.LoadUint32(&t.Gate.Wake) != Signalled {
		w.os.Park(t, timeout, w.WaitMode())
	}
	atomic.StoreUint32(&t.Gate.Wake, Awake)
}

// spinTime is about what it costs to sleep and be woken.
const spinTime = 40 * time.Microsecond

// spin waits briefly to be woken without sleeping, if a processor is free for that.
func (w *World) spin(t *Task) {
	if w.cpus == 1 {
		w.giveWay(t)
		return
	}
	spinning := int(w.spinning.Add(1))
	if spinning+max(w.Busy(), 1) <= w.cpus {
		end := w.os.Now() + spinTime
		for tries := 0; atomic.LoadUint32(&t.Gate.Wake) != Signalled && w.os.Now() < end; tries++ {
			abi.Backoff(tries * 2)
		}
	}
	w.spinning.Add(-1)
}

// giveWay is spin for one processor. Letting the other task run costs a fraction of a sleep and a
// wake-up. But another process may take the turn instead, and then no wake-up can cut it short. So a
// long turn ends the practice for many times as long, which bounds what it can lose.
func (w *World) giveWay(t *Task) {
	const turns, penalty = 3, 64
	start := w.os.Now()
	if start < time.Duration(w.givesWayFrom.Load()) {
		return
	}
	for range turns {
		if atomic.LoadUint32(&t.Gate.Wake) == Signalled {
			return
		}
		abi.GiveWay()
		if now := w.os.Now(); now-start > longTurn {
			w.givesWayFrom.Store(int64(now + min(penalty*(now-start), time.Second)))
			return
		}
	}
}

// longTurn is less than the shortest time slice of Linux.
const longTurn = 500 * time.Microsecond
