package costs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Run describes the program and the report that is wanted.
type Run struct {
	Program            string
	Arguments, Options []string // Arguments starts with the command
	End                time.Time
	Tick               time.Duration
	Capabilities       int
	// Centres lists every cost centre.
	Centres *abi.CostCentre
	// Detailed adds ticks and bytes. All adds the runtime's own stacks, and unused ones.
	Detailed, All bool
}

const dateFormat = "Mon Jan _2 15:04 2006"

type amount struct{ ticks, bytes uint64 }

func (a *amount) add(b amount) { a.ticks, a.bytes = a.ticks+b.ticks, a.bytes+b.bytes }

type node struct {
	*abi.CostStack
	own, inherited amount
	children       []*node
}

func isRuntimes(centre *abi.CostCentre) bool {
	for b := abi.MainCosts + 1; b < abi.NumBuiltins; b++ {
		if b.Stack().Centre == centre {
			return true
		}
	}
	return false
}

func gather(s *abi.CostStack, all bool) *node {
	n := &node{CostStack: s, own: amount{s.Ticks, s.Words * abi.Word}}
	n.inherited = n.own
	for edge := s.Edges; edge != nil; edge = edge.Next {
		if edge.Back || !all && isRuntimes(edge.Centre) {
			continue
		}
		if child := gather(edge.Stack, all); all || child.Entries > 0 || child.inherited != (amount{}) || len(child.children) > 0 {
			n.inherited.add(child.inherited)
			n.children = append(n.children, child)
		}
	}
	slices.SortFunc(n.children, func(a, b *node) int {
		return cmp.Or(cmp.Compare(b.Entries, a.Entries), strings.Compare(a.Centre.Label.CString(), b.Centre.Label.CString()),
			cmp.Compare(a.Centre.ID, b.Centre.ID))
	})
	return n
}

func (n *node) each(depth int, f func(n *node, depth int)) {
	f(n, depth)
	for _, child := range n.children {
		child.each(depth+1, f)
	}
}

func (r Run) seconds(ticks uint64) float64 {
	return float64(ticks) * r.Tick.Seconds() / float64(r.Capabilities)
}

// names are the three columns that say which cost centre a row is about.
type names [3]string

var headings = names{"COST CENTRE", "MODULE", "SRC"}

func namesOf(centre *abi.CostCentre, indent int) names {
	return names{strings.Repeat(" ", indent) + centre.Label.CString(), centre.Module.CString(), centre.Source.CString()}
}

// table lines up rows that start with names.
type table struct {
	widths [3]int
	names  []names
	rests  []string
}

func (t *table) add(n names, format string, args ...any) {
	for i, name := range n {
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(name))
	}
	t.names, t.rests = append(t.names, n), append(t.rests, fmt.Sprintf(format, args...))
}

func (t *table) appendTo(text []byte) []byte {
	for i, n := range t.names {
		text = fmt.Appendf(text, "%-*s %-*s %-*s%s\n", t.widths[0], n[0], t.widths[1], n[1], t.widths[2], n[2], t.rests[i])
	}
	return text
}

type report struct {
	Run
	root *node
}

func (r report) shares(a amount) (ticks, bytes float64) {
	total := r.root.inherited
	return 100 * float64(a.ticks) / float64(max(total.ticks, 1)), 100 * float64(a.bytes) / float64(max(total.bytes, 1))
}

func (r report) details(ticks, bytes any) string {
	if !r.Detailed {
		return ""
	}
	return fmt.Sprintf("  %5v %9v", ticks, bytes)
}

// Text is the report of -p and -P.
func Text(run Run) []byte {
	r := report{run, gather(abi.MainCosts.Stack(), run.All)}
	total, processors := r.root.inherited, "processors"
	if r.Capabilities == 1 {
		processors = "processor"
	}
	text := fmt.Appendf(nil, "\t%s Time and Allocation Profiling Report  (Final)\n\n\t   %s\n\n", r.End.Format(dateFormat),
		strings.Join(slices.Concat([]string{r.Program, "+RTS"}, r.Options, []string{"-RTS"}, r.Arguments[1:]), " "))
	text = fmt.Appendf(text, "\ttotal time  = %11.2f secs   (%d ticks @ %d us, %d %s)\n",
		r.seconds(total.ticks), total.ticks, r.Tick.Microseconds(), r.Capabilities, processors)
	text = fmt.Appendf(text, "\ttotal alloc = %11s bytes  (excludes profiling overheads)\n\n", withCommas(total.bytes))
	text = append(r.byCentre().appendTo(text), "\n\n"...)
	return r.byStack().appendTo(text)
}

func withCommas(n uint64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

// byCentre lists the cost centres that have over a hundredth of the time or the allocation.
func (r report) byCentre() *table {
	sums := map[*abi.CostCentre]amount{}
	r.root.each(0, func(n *node, _ int) {
		sum := sums[n.Centre]
		sum.add(n.own)
		sums[n.Centre] = sum
	})
	var shown []*abi.CostCentre
	for centre, total := r.Centres, r.root.inherited; centre != nil; centre = centre.Next {
		if sum := sums[centre]; r.All || sum.ticks > total.ticks/100 || sum.bytes > total.bytes/100 {
			shown = append(shown, centre)
		}
	}
	slices.SortStableFunc(shown, func(a, b *abi.CostCentre) int { return cmp.Compare(sums[b].ticks, sums[a].ticks) })
	var t table
	t.add(headings, " %6s %6s%s\n", "%time", "%alloc", r.details("ticks", "bytes"))
	for _, centre := range shown {
		ticks, bytes := r.shares(sums[centre])
		t.add(namesOf(centre, 0), " %6.1f %6.1f%s", ticks, bytes, r.details(sums[centre].ticks, sums[centre].bytes))
	}
	return &t
}

func (r report) byStack() *table {
	digits := len("no.")
	r.root.each(0, func(n *node, _ int) { digits = max(digits, len(fmt.Sprint(n.ID))) })
	var t table
	t.add(names{}, " %*s %11s  %12s   %12s", digits, "", "", "individual", "inherited")
	t.add(headings, " %-*s %11s  %5s %6s   %5s %6s%s\n", digits, "no.", "entries", "%time", "%alloc", "%time", "%alloc", r.details("ticks", "bytes"))
	r.root.each(0, func(n *node, depth int) {
		ticks, bytes := r.shares(n.own)
		allTicks, allBytes := r.shares(n.inherited)
		t.add(namesOf(n.Centre, depth), " %*d %11d  %5.1f  %5.1f   %5.1f  %5.1f%s",
			digits, n.ID, n.Entries, ticks, bytes, allTicks, allBytes, r.details(n.own.ticks, n.own.bytes))
	})
	return &t
}
