package stats

import (
	"time"
)

// cycles sums up the collections of the old generation that were made in steps. GHC.Stats has
// them in the fields of stock's non-moving collector: a pause with a step is a "sync".
type cycles struct {
	complete, steps uint64
	// stepping is the time of the steps alone, and paused that of the pauses that had one.
	stepping, paused Times
	maxPause         time.Duration
	// The lengths of cycles run from the first step to the last, the program's time included.
	begun, lengths, maxLength time.Duration
	// current and previous are the processor time of a cycle's steps, and its length.
	current, previous Times
}

func (y *cycles) record(c *Collection) {
	if !c.Step {
		return
	}
	if c.Before == Resting {
		y.begun, y.current = c.StepStart.Elapsed, Times{}
	}
	step, pause := c.End.minus(c.StepStart), c.End.minus(c.Start)
	y.steps++
	y.stepping, y.paused, y.maxPause = y.stepping.plus(step), y.paused.plus(pause), max(y.maxPause, pause.Elapsed)
	y.current = Times{y.current.CPU + step.CPU, c.End.Elapsed - y.begun}
	if c.Major {
		y.complete++
	}
	if c.After == Resting {
		y.previous, y.lengths, y.maxLength = y.current, y.lengths+y.current.Elapsed, max(y.maxLength, y.current.Elapsed)
	}
}

// printCycles adds to the report of -s, if there were any.
func (r *report) printCycles() {
	y := &r.cycles
	if y.steps == 0 {
		return
	}
	r.printf("  CYCLES: %d complete, in %d steps that took %.3fs (%.3fs elapsed) of the times above\n",
		y.complete, y.steps, y.stepping.CPU.Seconds(), y.stepping.Elapsed.Seconds())
	r.printf("  Longest pause but for performGC and exit: %.4fs (%.4fs elapsed)\n\n", r.maxUnasked.CPU.Seconds(), r.maxUnasked.Elapsed.Seconds())
}
