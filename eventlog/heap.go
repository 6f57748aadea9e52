package eventlog

import "time"

// Profile is the content of HeapProfileBegin.
type Profile struct {
	ID        uint8
	Period    time.Duration
	Breakdown Breakdown
	// Filters restrict the profile by module, closure description, type, cost centre,
	// cost-centre stack, retainer and biography.
	Filters [7]string
}

// Profile decodes HeapProfileBegin.
func (e *Event) Profile() Profile {
	f := fields(e.Payload)
	p := Profile{ID: f.u8(), Period: time.Duration(f.u64()), Breakdown: Breakdown(f.u32())}
	for i := range p.Filters {
		p.Filters[i] = f.string()
	}
	return p
}

// Sample decodes HeapSampleBegin, HeapBioSampleBegin or HeapSampleEnd. Biographical
// samples are all written at exit, so the time of their census is not e.Time.
func (e *Event) Sample() (era, nanoseconds uint64) {
	f := fields(e.Payload)
	if era = f.u64(); e.Type == HeapBioSampleBegin && len(f) >= 8 {
		return era, f.u64()
	}
	return era, e.Time
}

// StringSample decodes HeapSampleString. The label is part of the payload. In a
// profile ByInfoTable it is an InfoTable's Address, as in 0x409f78.
func (e *Event) StringSample() (label []byte, bytes uint64) {
	f := fields(e.Payload)
	f.u8()
	bytes = f.u64()
	return f.text(), bytes
}

// CostCentreSample decodes HeapSampleCostCentre. It appends the IDs of the stack,
// innermost first, to buffer. The stack of MAIN is empty.
func (e *Event) CostCentreSample(buffer []uint32) (stack []uint32, bytes uint64) {
	f := fields(e.Payload)
	f.u8()
	bytes = f.u64()
	for depth := f.u8(); depth > 0 && len(f) >= 4; depth-- {
		buffer = append(buffer, f.u32())
	}
	return buffer, bytes
}

// CostCentre is the content of HeapCostCentre.
type CostCentre struct {
	ID                      uint32
	Label, Module, Location string
	CAF                     bool
}

// CostCentre decodes HeapCostCentre.
func (e *Event) CostCentre() CostCentre {
	f := fields(e.Payload)
	return CostCentre{f.u32(), f.string(), f.string(), f.string(), f.u8()&1 != 0}
}

// InfoTable is the content of InfoTableProvenance.
type InfoTable struct {
	Address                                          uint64
	Name, ClosureType, Type, Label, Module, Location string
}

// InfoTable decodes InfoTableProvenance.
func (e *Event) InfoTable() InfoTable {
	f := fields(e.Payload)
	return InfoTable{f.u64(), f.string(), f.string(), f.string(), f.string(), f.string(), f.string()}
}
