package stats

import "strings"

// This file prints what appears before the final report: the command line at
// the top of a statistics file, and the line for each collection under -S.

func (r *Recorder) printCommandLine(args, rtsArgs []string) {
	r.printf("%s+RTS %s\n", shellQuote(args), shellQuote(rtsArgs))
}

// shellQuote quotes each word for a POSIX shell and follows it with a space.
func shellQuote(words []string) string {
	var b strings.Builder
	for _, w := range words {
		b.WriteString("'" + strings.ReplaceAll(w, "'", `'\''`) + "' ")
	}
	return b.String()
}

func (r *Recorder) printLogHeader() {
	r.printf("    Alloc    Copied     Live     GC     GC      TOT      TOT  Page Flts\n" +
		"    bytes     bytes     bytes   user   elap     user     elap\n")
}

func (r *Recorder) printLogLine(c *Collection) {
	took, total := c.End.minus(c.Start), c.End.minus(r.origin)
	r.printf("%9d %9d %9d %6.3f %6.3f %8.3f %8.3f %4d %4d  (Gen: %2d)\n",
		c.Allocated, c.Copied, c.Live,
		took.CPU.Seconds(), took.Elapsed.Seconds(), total.CPU.Seconds(), total.Elapsed.Seconds(),
		c.FaultsDuring, c.FaultsBefore, c.generation())
}

// printLogEnd accounts for what was allocated after the last collection, so
// that the first column adds up to the total.
func (r *Recorder) printLogEnd(allocated uint64) {
	r.printf("%9d %9s %9s %6.3f %6.3f\n\n", allocated, "", "", 0.0, 0.0)
}
