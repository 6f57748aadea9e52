package retain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/text"
)

func (a *Analysis) heading() string {
	return fmt.Sprintf("%s after %.1f s: %s in %s", text.Printable(a.Program), a.Seconds, text.Bytes(a.Total.Bytes), text.Plural(a.Total.Objects, "object"))
}

// Text lists the top holders and types.
func (a *Analysis) Text(top int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nWhat holds the memory\n", a.heading())
	for _, h := range a.Holders[:min(len(a.Holders), top)] {
		h.write(&b, fmt.Sprintf("%s (%.0f%%)", text.Bytes(h.Retained), 100*float64(h.Retained)/float64(a.Total.Bytes)))
	}
	if len(a.Holders) == 0 {
		fmt.Fprintln(&b, "\nNothing holds a hundredth of it.")
	}
	fmt.Fprintf(&b, "\nBy type\n%10s %11s  type\n", "size", "objects")
	for _, t := range a.Types[:min(len(a.Types), top)] {
		fmt.Fprintf(&b, "%10s %11d  %s\n", text.Bytes(t.Bytes), t.Objects, text.Printable(t.Type))
	}
	return b.String()
}

func (h *Holder) write(b *strings.Builder, size string) {
	const mostContents = 4
	what, path := text.Printable(h.Type), "alive from"
	if h.Count > 1 {
		what, path = fmt.Sprint(h.Count, " × ", what), "the largest is alive from"
	}
	fmt.Fprintf(b, "\n%s  %s\n  %s %s\n", size, what, path, text.Printable(h.Root))
	for _, step := range h.Path {
		if types := text.Printable(strings.Join(step.Types, " -> ")); step.Times > 1 {
			fmt.Fprintf(b, "    -> %d × %s\n", step.Times, types)
		} else {
			fmt.Fprintf(b, "    -> %s\n", types)
		}
	}
	fmt.Fprintln(b, "  holds")
	for _, c := range h.Contents[:min(len(h.Contents), mostContents)] {
		fmt.Fprintf(b, "    %10s %11d  %s\n", text.Bytes(c.Bytes), c.Objects, text.Printable(c.Type))
	}
}

// identity is what a holder keeps from one snapshot to another.
func (h *Holder) identity() string {
	parts := []string{h.Type, h.Root}
	if strings.HasPrefix(h.Root, "thread ") {
		parts[1] = report.WithoutDigits(h.Root)
	}
	for _, step := range h.Path {
		parts = append(parts, step.Types...)
	}
	return strings.Join(parts, "\x00")
}

// resembles reports that other has the same type, and much the same contents.
func (h *Holder) resembles(other *Holder) bool {
	var shared uint64
	for _, c := range h.Contents {
		if slices.ContainsFunc(other.Contents, func(d Amount) bool { return d.Type == c.Type }) {
			shared += c.Bytes
		}
	}
	return h.Type == other.Type && shared >= h.Retained-h.Retained/10
}

func signed(bytes int64) string {
	if bytes > 0 {
		return "+" + text.Bytes(bytes)
	}
	return text.Bytes(bytes)
}

// Compare tells what has grown since an earlier snapshot.
func (a *Analysis) Compare(before *Analysis, top int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Before: %s\nAfter:  %s (%s)\n", before.heading(), a.heading(), signed(int64(a.Total.Bytes-before.Total.Bytes)))
	a.writeGrownHolders(&b, before, top)

	changes := map[string]*change{}
	for sign, types := range map[int][]Amount{-1: before.Types, 1: a.Types} {
		for _, t := range types {
			c := cmp.Or(changes[t.Type], &change{name: t.Type})
			c.bytes, c.objects, changes[t.Type] = c.bytes+int64(sign)*int64(t.Bytes), c.objects+sign*t.Objects, c
		}
	}
	fmt.Fprintf(&b, "\nChange by type\n%11s %11s  type\n", "size", "objects")
	for _, c := range largestChanges(changes, top) {
		fmt.Fprintf(&b, "%11s %+11d  %s\n", signed(c.bytes), c.objects, text.Printable(c.name))
	}
	return b.String()
}

type change struct {
	name    string
	bytes   int64
	objects int
	// holder is the later one, and was what the earlier one retained.
	holder *Holder
	was    uint64
}

func largestChanges(changes map[string]*change, top int) (list []*change) {
	for _, c := range changes {
		if c.bytes != 0 {
			list = append(list, c)
		}
	}
	slices.SortFunc(list, func(x, y *change) int {
		return cmp.Or(cmp.Compare(max(y.bytes, -y.bytes), max(x.bytes, -x.bytes)), cmp.Compare(x.name, y.name))
	})
	return list[:min(len(list), top)]
}

func (a *Analysis) writeGrownHolders(b *strings.Builder, before *Analysis, top int) {
	changes := map[string]*change{}
	for _, h := range a.Holders {
		c := cmp.Or(changes[h.identity()], &change{name: h.identity(), holder: h})
		c.bytes, changes[c.name] = c.bytes+int64(h.Retained), c
	}
	for _, h := range before.Holders {
		c := changes[h.identity()]
		// The shortest path may have been through a thread that has since finished.
		if at := slices.IndexFunc(a.Holders, h.resembles); c == nil && at >= 0 {
			c = changes[a.Holders[at].identity()]
		}
		if c != nil {
			c.bytes, c.was = c.bytes-int64(h.Retained), c.was+h.Retained
		}
	}
	for name, c := range changes {
		if c.bytes < 0 {
			delete(changes, name)
		}
	}
	grown := largestChanges(changes, top)
	if fmt.Fprintln(b, "\nHolders that grew"); len(grown) == 0 {
		fmt.Fprintln(b, "\nNone.")
	}
	for _, c := range grown {
		from := "from " + text.Bytes(c.was)
		if c.was == 0 {
			from = "no big holder before"
		}
		c.holder.write(b, fmt.Sprintf("%s (%s)", signed(c.bytes), from))
	}
}
