package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/costs"
	"github.com/spindle-rts/spindle/internal/rts/flags"
)

// census adds up the heap by the labels that the options ask for.
type census struct {
	options *flags.Options
	tallies map[kind]*tally
	bands   []hp.Band
}

// kind is all that decides an object's label, and whether the filters let it through.
type kind struct {
	info  abi.Info
	stack *abi.CostStack // nil unless profiled
	era   abi.Addr       // zero unless the options ask about eras
}

type tally struct {
	label    string
	selected bool
	bytes    uint64
}

// take returns bands that last until the next call.
func (s *census) take(walk func(func(abi.Closure))) []hp.Band {
	var last kind
	var total *tally
	walk(func(c abi.Closure) {
		k := kind{info: c.Info()}
		if abi.Profiled && c.InCompact() {
			k.stack = abi.SystemCosts.Stack() // the region may be from another process
		} else if abi.Profiled {
			k.stack = c.Costs()
			if s.options.UsesEras() {
				k.era = c.Era()
			}
		}
		if k != last {
			if last, total = k, s.tallies[k]; total == nil {
				total = &tally{label: s.label(k), selected: s.selects(k)}
				s.tallies[k] = total
			}
		}
		if c.InCompact() {
			total.bytes += uint64(abi.At[abi.Compact](abi.Addr(c)).Capacity)
		} else {
			total.bytes += uint64(c.Size(k.info) - abi.ProfileWords*abi.Word)
		}
	})
	s.bands = s.bands[:0]
	for _, total := range s.tallies {
		if total.selected && total.bytes > 0 {
			s.bands = append(s.bands, hp.Band{Label: total.label, Value: float64(total.bytes)})
		}
		total.bytes = 0
	}
	slices.SortFunc(s.bands, func(a, b hp.Band) int { return cmp.Compare(a.Label, b.Label) })
	merged := s.bands[:0]
	for _, band := range s.bands {
		if last := len(merged) - 1; last >= 0 && merged[last].Label == band.Label {
			merged[last].Value += band.Value
		} else {
			merged = append(merged, band)
		}
	}
	return merged
}

func (s *census) label(k kind) string {
	switch s.options.HeapProfile {
	case 'c':
		return costs.HeapLabel(k.stack, s.options.LabelLength)
	case 'm':
		return k.stack.Centre.Module.CString()
	case 'd':
		return k.info.Description()
	case 'y':
		return k.info.TypeName()
	case 'e':
		return fmt.Sprint(k.era)
	case 'i':
		return fmt.Sprintf("%#x", k.info)
	}
	label := abi.TypeNames[k.info.Type()]
	if k.info.Type().IsConstr() {
		label = k.info.ConName()
	}
	// The end of a constructor's name says the most.
	if letters := []rune(label); s.options.LabelLengthSet && len(letters) > s.options.LabelLength {
		return string(letters[len(letters)-s.options.LabelLength:])
	}
	return label
}

func (s *census) selects(k kind) bool {
	if !abi.Profiled {
		return true
	}
	f := s.options.HeapFilters
	passes := func(filter, name string) bool {
		return filter == "" || slices.Contains(strings.Split(filter, ","), name)
	}
	if f.Era != 0 && uint64(k.era) != f.Era {
		return false
	}
	onStack := false
	for at := k.stack; at != nil; at = at.Parent {
		onStack = onStack || passes(f.Stack, at.Centre.Label.CString())
	}
	return onStack && passes(f.Centre, k.stack.Centre.Label.CString()) && passes(f.Module, k.stack.Centre.Module.CString()) &&
		passes(f.Description, k.info.Description()) && passes(f.Type, k.info.TypeName())
}
