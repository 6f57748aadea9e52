package capability

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
)

// A time slice belongs to the capability and ends on the logical clock. That counts bytes
// allocated. A request or a safe call counts as requestCost bytes, and -C is turned into
// bytes at a fixed rate.
const (
	bytesPerMillisecond = 256 << 10
	requestCost         = 128
	minSlice            = 4 << 10
	noSlice             = 1 << 60
	// limitedStep is how often a thread with an allocation limit is checked.
	limitedStep = 4 << 10
)

func sliceOf(o *flags.Options) abi.Addr {
	if o.Tick == 0 {
		return noSlice
	}
	return max(abi.Addr(o.TimeSlice/time.Microsecond)*bytesPerMillisecond/1000, minSlice)
}

// HasSlices reports that time slices end at all.
func (s *Set) HasSlices() bool { return s.slice != noSlice }

// NewSlice starts one. The caller then sets the limit.
func (c *Cap) NewSlice() {
	length := c.Set.Policy.Slice(c.Set.slice)
	c.sliceEnd, c.Budget = c.Allocated()+length, int64(length/requestCost)
}

// SliceOver reports that either count has reached the slice's length.
func (c *Cap) SliceOver() bool { return c.Allocated() >= c.sliceEnd || c.Budget < 0 }

// EndSliceWithin shortens the slice to at most that many more bytes.
func (c *Cap) EndSliceWithin(bytes abi.Addr) {
	if soon := c.Allocated() + bytes; soon < c.sliceEnd && c.Set.HasSlices() {
		c.sliceEnd = soon
		c.SetLimit(0)
	}
}

// SetLimit sets the heap limit to the next point at which the scheduler has
// something to decide, but leaves room for need bytes.
func (c *Cap) SetLimit(need abi.Addr) {
	rules, t := &c.Set.Rules, c.TSO
	room := c.sliceEnd - min(c.Allocated(), c.sliceEnd)
	if c.Polls() {
		room = min(room, rules.PollStep)
	}
	if rules.CheckStep != 0 {
		room = min(room, rules.CheckStep)
	}
	if t != nil && t.Has(abi.AllocLimited) {
		room = min(room, limitedStep)
	}
	end := min(c.Hp+abi.Word+max(room, need), c.NurseryLimit())
	if t != nil {
		*t.AllocCounter() -= int64(end - c.Descriptor.Start)
	}
	c.Descriptor.Start = end
	c.PublishLimit(end - 1)
}

// Polls reports that the running thread must stop now and then for those in Set.Waits.
func (c *Cap) Polls() bool { return c.Set.Waits.Len() > 0 && c.Set.Rules.PollStep != 0 }
