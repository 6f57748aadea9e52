package report

import (
	"fmt"
	"strconv"
	"strings"
)

// Threads is all of them, with like ones grouped.
type Threads struct {
	Count  int     `json:"count"`
	Groups []Group `json:"groups"`
}

// Group is threads in one state with one stack, whose labels differ only in digits.
type Group struct {
	Count int    `json:"count"`
	State string `json:"state"`
	// Examples are the first few of them.
	Examples []Thread `json:"examples"`
	// Foreign is the C function that they are in.
	Foreign string `json:"foreign,omitempty"`
	// NeverYields is set for a thread that does not come to a heap check.
	NeverYields bool `json:"never_yields,omitempty"`
	// Stack is innermost first.
	Stack []Place `json:"stack"`
}

// Thread is one of a group.
type Thread struct {
	ID    uint64 `json:"id"`
	Label string `json:"label,omitempty"`
	// Waits says for what, and Holder is the thread that last took that or is evaluating it.
	Waits  string `json:"waits,omitempty"`
	Holder uint64 `json:"holder,omitempty"`
}

// Name is the number and the label of a thread.
func Name(id uint64, label string) string {
	if label == "" {
		return fmt.Sprint("thread ", id)
	}
	return fmt.Sprintf("thread %d %q", id, label)
}

// WithoutDigits is what the labels of like threads share.
func WithoutDigits(label string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, label)
}

// Text has at most so many groups and frames.
const mostGroups, mostFrames = 200, 16

// Text is the list for people.
func (t *Threads) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Haskell threads: %d\n", t.Count)
	for _, g := range t.Groups[:min(len(t.Groups), mostGroups)] {
		g.write(&b)
	}
	if len(t.Groups) > mostGroups {
		fmt.Fprintf(&b, "\n%d more groups are left out; spindle inspect PID threads --json has them all\n", len(t.Groups)-mostGroups)
	}
	return b.String()
}

func (g *Group) write(b *strings.Builder) {
	indent := ""
	if b.WriteByte('\n'); g.Count > 1 {
		fmt.Fprintf(b, "%d threads, such as:\n", g.Count)
		indent = "  "
	}
	for _, t := range g.Examples {
		state := g.State
		if t.Waits != "" {
			state = t.Waits
		} else if g.Foreign != "" {
			state += " to " + plain(g.Foreign)
		}
		fmt.Fprintf(b, "%s%s: %s\n", indent, Name(t.ID, t.Label), state)
	}
	if g.NeverYields && g.Foreign != "" {
		b.WriteString("  It holds up every collection until the call returns. Import the function as safe.\n")
	} else if g.NeverYields {
		b.WriteString("  It is in a loop that never allocates, and holds up every collection. Compile its module with -fno-omit-yields.\n")
	}
	for _, frame := range g.Stack[:min(len(g.Stack), mostFrames)] {
		fmt.Fprintf(b, "    %s\n", plain(frame.String()))
	}
	if len(g.Stack) > mostFrames {
		b.WriteString("    ...\n")
	}
}

// plain spells out whatever a terminal might act on.
func plain(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}
