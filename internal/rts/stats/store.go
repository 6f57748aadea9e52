package stats

import (
	"encoding/binary"
	"time"
)

// StoreRTSStats fills the C struct RTSStats at the start of dst, for
// GHC.Stats.getRTSStats. Sizes are as of the last collection and times as of
// now. Fields about stock's spin locks are zero.
func (r *Recorder) StoreRTSStats(dst []byte, now Times) {
	s := cStruct(dst[:RTSStatsSize])
	clear(s)
	s.put32(statsGCs, uint32(r.collections()))
	s.put32(statsMajorGCs, uint32(r.gens[major].collections))
	s.put64(statsAllocated, r.allocated)
	s.put64(statsMaxLive, r.maxLive)
	s.put64(statsMaxLarge, r.maxLarge)
	s.put64(statsMaxCompact, r.maxCompact)
	s.put64(statsMaxSlop, r.maxSlop)
	s.put64(statsMaxInUse, r.maxInUse)
	s.put64(statsCumulativeLive, r.cumulativeLive)
	s.put64(statsCopied, r.copied)
	s.put64(statsParCopied, r.parCopied)
	s.put64(statsParMaxCopied, r.parMaxCopied)
	s.put64(statsParBalanced, r.parBalanced)

	p := r.phasesAt(now)
	s.putTimes(statsInitCPU, statsInitElapsed, p.init)
	s.putTimes(statsMutatorCPU, statsMutatorElapsed, p.mutator.plus(p.exit))
	s.putTimes(statsGCCPU, statsGCElapsed, p.gc)
	// As on stock, the total leaves start-up out: it is mutator plus collector.
	s.putTimes(statsCPU, statsElapsed, p.total.minus(p.init))

	s.putTimes(statsPauseCPU, statsPauseElapsed, r.cycles.paused)
	s.putTime(statsMaxPause, r.cycles.maxPause)
	s.putTimes(statsCycleCPU, statsCycleElapsed, Times{r.cycles.stepping.CPU, r.cycles.lengths})
	s.putTime(statsMaxCycle, r.cycles.maxLength)

	r.StoreGCDetails(s[statsDetails:])
}

// StoreGCDetails fills the C struct GCDetails at the start of dst with the last
// collection, or with zeros before the first.
func (r *Recorder) StoreGCDetails(dst []byte) {
	s, c := cStruct(dst[:GCDetailsSize]), &r.last
	clear(s)
	s.put32(detailsGen, uint32(c.generation()))
	s.put32(detailsThreads, uint32(c.Threads))
	s.put64(detailsAllocated, c.Allocated)
	s.put64(detailsLive, c.Live)
	s.put64(detailsLarge, c.Large)
	s.put64(detailsCompact, c.Compact)
	s.put64(detailsSlop, c.Slop)
	s.put64(detailsInUse, c.InUse)
	s.put64(detailsCopied, c.Copied)
	if c.parallel() {
		s.put64(detailsParMaxCopied, c.MaxCopiedByOne)
		s.put64(detailsParBalanced, c.balanced())
	}
	s.putTime(detailsSync, c.Sync)
	s.putTimes(detailsCPU, detailsElapsed, c.End.minus(c.Start))
	if c.Step {
		s.putTimes(detailsPauseCPU, detailsPauseElapsed, c.End.minus(c.Start))
	}
	s.putTimes(detailsCycleCPU, detailsCycleElapsed, r.cycles.previous)
}

// A cStruct is the memory of a C struct, addressed by generated offsets.
type cStruct []byte

func (s cStruct) put32(at int, n uint32)          { binary.NativeEndian.PutUint32(s[at:], n) }
func (s cStruct) put64(at int, n uint64)          { binary.NativeEndian.PutUint64(s[at:], n) }
func (s cStruct) putTime(at int, d time.Duration) { s.put64(at, uint64(d)) }

func (s cStruct) putTimes(cpuAt, elapsedAt int, t Times) {
	s.putTime(cpuAt, t.CPU)
	s.putTime(elapsedAt, t.Elapsed)
}
