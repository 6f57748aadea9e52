package conc

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/stm"
)

// privilege lets a long transaction commit among short ones. After starved
// failures in a row it holds up the commits of others that write. It may do so
// for a number of its own time slices that doubles with each failure, so a
// transaction that never ends cannot stop the rest for ever.
type privilege struct {
	holder atomic.Pointer[abi.TSO]
	slices atomic.Int64
}

const (
	starved = 3
	// Short transactions that collide do better by trying again.
	minPrivilegedLog = 8
)

func (p *privilege) conflicted(t *abi.TSO) {
	log := t.Log
	log.Attempts++
	if log.Attempts < starved || log.Count < minPrivilegedLog && log.Attempts < 8*starved {
		return
	}
	if holder := p.holder.Load(); (holder == t || !p.inForce(holder)) && p.holder.CompareAndSwap(holder, t) {
		p.slices.Store(1 << min(log.Attempts, 16))
	}
}

// inForce reads another thread's fields without its lock. A stale answer only
// changes who goes first.
func (p *privilege) inForce(holder *abi.TSO) bool {
	if holder == nil {
		return false
	}
	log := holder.Log
	return log != nil && log.Attempts >= starved && holder.State <= abi.Running && p.slices.Load() > 0
}

func (p *privilege) holdsUp(t *abi.TSO) bool {
	holder := p.holder.Load()
	if holder == nil || holder == t {
		return false
	}
	if !p.inForce(holder) {
		p.holder.CompareAndSwap(holder, nil)
		return false
	}
	return stm.Writes(t.Log)
}

func (p *privilege) spend(t *abi.TSO) {
	if p.holder.Load() == t {
		p.slices.Add(-1)
	}
}

// Roots visits the holder. A thread that has blocked must be able to become unreachable.
func (s *Shared) Roots(v gc.Visitor) {
	p := &s.privileged
	if !p.inForce(p.holder.Load()) {
		p.holder.Store(nil)
	}
	gc.VisitThread(v, abi.At[*abi.TSO](abi.AddrOf(&p.holder)))
}
