package flags

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// Load reads back what a C defaultsHook, or GHC itself, may have written to
// RtsFlags since Store: the statistics level, the sizes of heap and stacks, and
// idle collection. A value that has changed counts as asked for.
//
// It does not allocate, so the runtime may call it at every collection.
func (o *Options) Load(rtsFlags []byte) {
	s := cStruct(rtsFlags[:RtsFlagsSize])
	o.Stats = min(stats.Level(s.get32(gcGiveStats)), stats.Verbose)
	for _, f := range o.sizeFields() {
		if n := s.get32(f.at); n != f.units() {
			*f.bytes = uint64(n) * f.unit
			if f.set != nil {
				*f.set = true
			}
		}
	}
	if factor := math.Float64frombits(s.get64(gcOldFactor)); factor != o.OldFactor {
		o.OldFactor, o.OldFactorSet = factor, true
	}
	o.AutoHeap = s[gcSuggestedHeapAuto] != 0
	o.Generations = int(s.get32(gcGenerations))
	o.AllocLimitGrace = s.get64(gcAllocLimitGrace) * blockSize
	o.HeapGrace = s.get64(gcHeapGrace)
	o.IdleGC = s[gcIdle] != 0
	o.IdleGCDelay = time.Duration(s.get64(gcIdleDelay))
	o.IdleGCWait = time.Duration(s.get64(gcIdleWait))
	o.InstallSignalHandlers = s[miscSignalHandlers] != 0
}

func (s cStruct) get32(at int) uint32 { return binary.NativeEndian.Uint32(s[at:]) }
func (s cStruct) get64(at int) uint64 { return binary.NativeEndian.Uint64(s[at:]) }
