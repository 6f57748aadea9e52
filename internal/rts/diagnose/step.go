package diagnose

import (
	"fmt"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	mostFrames = 12
	mostTVars  = 16
)

// Step describes what t does at a point. sp is the top of its stack, and instead the thread
// that preempts it there, or nil.
func (r *Reporter) Step(c *capability.Cap, t *abi.TSO, kind schedule.Kind, sp abi.Addr, instead *abi.TSO) schedule.Step {
	step := schedule.Step{Thread: t.ID(), Label: t.Name(), At: kind}
	if instead != nil {
		step.PreemptedFor = instead.ID()
	}
	switch {
	case kind <= schedule.TryPutMVar:
		step.Objects = []string{r.variable("MVar", c.Arg(0).MVar().ID)}
	case kind == schedule.ThrowTo:
		step.Objects = []string{fmt.Sprint("thread ", c.Arg(0).TSO().ID())}
		step.Objects = append(step.Objects, exceptionName(c.Arg(1)))
	case kind == schedule.Fork && instead == nil:
		step.Objects = []string{fmt.Sprint("thread ", r.set.NextID())}
	case kind == schedule.Commit, kind == schedule.Blocks && t.Has(abi.InTransaction):
		step.Objects = describeLog(t.Log)
		for _, e := range t.Log.Entries()[:len(step.Objects)] {
			r.variable("TVar", e.TVar.ID)
		}
	case kind == schedule.Peek && c.Arg(0).Type() == abi.TVarType:
		step.Objects = []string{r.variable("TVar", c.Arg(0).TVar().ID)}
	case kind == schedule.Peek:
		step.Objects = []string{r.variable("MVar", c.Arg(0).MVar().ID)}
	}
	if kind == schedule.Write || kind == schedule.Wrote || kind == schedule.Stepped {
		// In the middle of a basic block the stack has no frame on top.
		step.Code = []uint64{uint64(c.Continuation)}
	} else {
		for f := abi.Frame(sp); abi.Addr(f) < t.Stack.End() && len(step.Code) < mostFrames; f = f.Next() {
			step.Code = append(step.Code, uint64(f.Info()))
		}
		step.Source = r.Provenance.Where(t.Stack, sp, mostFrames)
	}
	return step
}

// Note is a step that has only a text to tell.
func Note(t *abi.TSO, kind schedule.Kind, text string) schedule.Step {
	// Objects are separated by commas, and steps by tabs and lines.
	plain := strings.NewReplacer(",", ";", "\t", " ", "\n", " ").Replace(text)
	return schedule.Step{Thread: t.ID(), Label: t.Name(), At: kind, Objects: []string{fmt.Sprintf("%.200s", plain)}}
}

// exceptionName is the constructor within a SomeException. To evaluate one would change the run,
// so a thunk is named by its code, unless it is plainly toException of a value.
func exceptionName(exception abi.Closure) string {
	for {
		value := exception.Follow().Untag()
		if !value.Type().IsConstr() {
			if exception = besideDictionary(value); exception == 0 {
				return fmt.Sprint(schedule.CodePrefix, uint64(value.Info()))
			}
			continue
		}
		name := value.Info().ConName()
		name = name[strings.LastIndexByte(name, '.')+1:]
		// The wrappers have the exception last, after its dictionary and any context.
		if !strings.HasPrefix(name, "Some") || value.Info().Ptrs() < 2 {
			return strings.ReplaceAll(name, ",", ";")
		}
		exception = value.Field(value.Info().Ptrs() - 1).Closure()
	}
}

// besideDictionary is the value that a thunk holds with a dictionary of Exception and nothing else, or zero.
func besideDictionary(thunk abi.Closure) abi.Closure {
	var values []abi.Closure
	dictionaries, others := 0, 0
	thunk.EachSlot(func(slot abi.Addr) {
		switch q := slot.Closure().Follow().Untag(); {
		case !q.Type().IsConstr():
			others++
		case strings.HasSuffix(q.Info().ConName(), ".C:Exception"):
			dictionaries++
		default:
			values = append(values, q)
		}
	}, func(abi.Closure) {})
	if dictionaries != 1 || len(values) != 1 || others != 0 {
		return 0
	}
	return values[0]
}

// NoteOrigins has the places that make variables kept from now on, for TakeOrigins.
func (r *Reporter) NoteOrigins(c *capability.Cap) {
	r.origins = make([]abi.Addr, abi.OriginsKept)
	c.Origins = abi.AddrOf(&r.origins[0])
}

// variable names one, and notes where it was made if that is yet untold.
func (r *Reporter) variable(kind string, id uint32) string {
	name, origin := fmt.Sprint(kind, " ", id), &r.origins[id%abi.OriginsKept]
	if *origin != 0 {
		r.untold = append(r.untold, schedule.Step{At: schedule.Made, Objects: []string{name}, Code: []uint64{uint64(*origin)}, Source: r.Provenance.Of(abi.Info(*origin))})
		*origin = 0
	}
	return name
}

// TakeOrigins returns a step for each variable that Step has named for the first time.
func (r *Reporter) TakeOrigins() []schedule.Step {
	untold := r.untold
	r.untold = nil
	return untold
}

func describeLog(log *abi.Log) (names []string) {
	for _, e := range log.Entries()[:min(log.Count, mostTVars)] {
		if name := fmt.Sprint("TVar ", e.TVar.ID); e.New != e.Old {
			names = append(names, name+" written")
		} else {
			names = append(names, name)
		}
	}
	return names
}
