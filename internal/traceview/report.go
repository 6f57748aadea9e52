package traceview

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// Print writes the summary for a terminal.
func (s *Summary) Print(out io.Writer) error {
	w := bufio.NewWriter(out)
	s.printOverview(w)
	fmt.Fprintln(w, "\nFindings")
	findings := s.findings()
	if len(findings) == 0 {
		fmt.Fprintln(w, "  none")
	}
	for _, f := range findings {
		fmt.Fprintln(w, "  *", f.fact)
		if f.advice != "" {
			fmt.Fprintln(w, "   ", f.advice)
		}
	}
	s.printCapabilities(w)
	s.printStops(w)
	return w.Flush()
}

func (s *Summary) printOverview(w io.Writer) {
	row := func(show bool, name, format string, args ...any) {
		if show {
			fmt.Fprintf(w, "%-12s %s\n", name, fmt.Sprintf(format, args...))
		}
	}
	pauses := func(name string, h *histogram) {
		row(s.timed && h.n > 0, name, "p50 %s, p90 %s, p99 %s, max %s, total %s", duration(h.percentile(50)),
			duration(h.percentile(90)), duration(h.percentile(99)), duration(h.max), duration(h.sum))
	}
	k := &s.collections
	row(s.program != "", "Program", "%s", text.Label(s.program))
	row(s.runtime != "", "Runtime", "%s", text.Label(s.runtime))
	row(s.binary, "Log", "eventlog, %s over %s", text.Plural(s.events, "event"), duration(s.last-s.first))
	row(!s.binary && s.timed, "Log", "-Ds text over %s", duration(s.last-s.first))
	row(!s.binary && !s.timed, "Log", "-Ds text with no times (add -vt for them)")
	row(len(s.caps) > 0, "Machine", "%s%s", text.Plural(uint64(len(s.caps)), "capability"), s.describeGroups())
	row(s.runs+s.created > 0, "Threads", "%d created, %s, %s", s.created, text.Plural(s.runs, "run"), text.Plural(s.migrations, "migration"))
	row(s.runs+s.created == 0, "Threads", "none in the log (-ls or -Ds records them)")
	row(s.workers.started > 0, "Workers", "%d started, at most %d tasks alive", s.workers.started, s.workers.peak)
	row(k.total > 0, "Collections", "%d, of which %d parallel", k.total, k.parallel)
	row(k.total == 0, "Collections", "none in the log (-lg or -Ds records them)")
	pauses("Pauses", &k.pauses.histogram)
	pauses("Mark syncs", &k.syncs.histogram)
	row(s.timed && k.markings.n > 0, "Marking", "%s while the program ran, p50 %s, max %s",
		text.Plural(k.markings.n, "phase"), duration(k.markings.percentile(50)), duration(k.markings.max))
	row(s.peakHeap > 0, "Heap", "at most %.1f MB, with %.1f MB live", float64(s.peakHeap)/1e6, float64(s.peakLive)/1e6)
	row(s.markers+s.messages > 0, "User events", "%s, %s", text.Plural(s.markers, "marker"), text.Plural(s.messages, "message"))
}

func (s *Summary) describeGroups() string {
	groups := max(s.groups, uint64(len(s.groupSizes)))
	if groups == 0 {
		return ""
	}
	var sizes []string
	for _, g := range slices.Sorted(maps.Keys(s.groupSizes)) {
		sizes = append(sizes, fmt.Sprint(s.groupSizes[g]))
	}
	if same := slices.Compact(slices.Clone(sizes)); len(same) == 1 {
		sizes = same
	}
	if len(sizes) == 0 {
		return ", " + text.Plural(groups, "processor group")
	}
	return fmt.Sprintf(", %s of %s processors", text.Plural(groups, "group"), strings.Join(sizes, " + "))
}

func (s *Summary) printCapabilities(w io.Writer) {
	if len(s.caps) == 0 || s.runs+s.collections.total == 0 {
		return
	}
	if !s.timed {
		s.printRuns(w)
		return
	}
	const format = "%-10v %18s %18s %18s %18s\n"
	fmt.Fprintf(w, "\n"+format, "Capability", s.activityName(Haskell), s.activityName(GC), s.activityName(Waiting), s.activityName(idle))
	row := func(name any, c capability) {
		whole := c.spent[Haskell] + c.spent[GC] + c.spent[Waiting] + c.spent[idle]
		cell := func(t uint64) string { return fmt.Sprintf("%s %6s", duration(t), percent(t, whole)) }
		haskell := cell(c.spent[Haskell])
		if s.runs == 0 {
			haskell = "not recorded"
		}
		fmt.Fprintf(w, format, name, haskell, cell(c.spent[GC]), cell(c.spent[Waiting]), cell(c.spent[idle]))
	}
	var all capability
	for i, c := range s.caps {
		row(i, c)
		for a, t := range c.spent {
			all.spent[a] += t
		}
	}
	if len(s.caps) > 1 {
		row("all", all)
	}
}

// printRuns stands in for the table of times when the log has none.
func (s *Summary) printRuns(w io.Writer) {
	fmt.Fprintf(w, "\n%-10s %10s\n", "Capability", "Runs")
	unused := uint64(0)
	for i, c := range s.caps {
		if c.runs == 0 {
			unused++
		} else {
			fmt.Fprintf(w, "%-10d %10d\n", i, c.runs)
		}
	}
	if unused > 0 {
		fmt.Fprintln(w, text.Plural(unused, "capability"), "ran no thread")
	}
}

func (s *Summary) printStops(w io.Writer) {
	var reasons []event.Reason
	total := uint64(0)
	for r, n := range s.stops {
		if total += n; n > 0 {
			reasons = append(reasons, event.Reason(r))
		}
	}
	if total == 0 {
		return
	}
	slices.SortStableFunc(reasons, func(a, b event.Reason) int { return cmp.Compare(s.stops[b], s.stops[a]) })
	fmt.Fprintln(w, "\nWhy threads stopped")
	for _, r := range reasons {
		fmt.Fprintf(w, "  %-24s %10d %6s\n", r, s.stops[r], percent(s.stops[r], total))
	}
}
