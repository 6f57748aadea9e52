package programs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/program"
)

// trace is all that must not depend on who did the work: Cmm, C and assembly, or Go.
type trace struct{ stdout, order, counters, schedule string }

var orderLine = regexp.MustCompile(`order of threads on capability \d+: \w+`)

// traceOf reports false if the run says that real time had a part in it.
func traceOf(t *testing.T, p *program.Program, v variant, flags ...string) (_ trace, repeats bool) {
	saved := filepath.Join(t.TempDir(), "schedule")
	v.flags = slices.Concat(v.flags, flags, []string{"--show-order", "-t", "--machine-readable", "-s"})
	if slices.Contains(v.flags, "--seed=1") {
		v.flags = append(v.flags, "--record="+saved)
	}
	o := run(t, prepare(t, p, v)[0]...)
	schedule, _ := os.ReadFile(saved) // a run without a seed has none
	return trace{
		o.stdout, strings.Join(orderLine.FindAllString(o.stderr, -1), "\n"), strings.Join(counterLine.FindAllString(o.stderr, -1), "\n"), string(schedule),
	}, !strings.Contains(o.stderr, mayNotRepeat) && !strings.Contains(o.stderr, "changed the order of threads")
}

// agree skips a program that does not even agree with itself.
func agree(t *testing.T, p *program.Program, v variant) {
	const attempts = 6
	var fast, slow []trace
	for range attempts {
		f, fastRepeats := traceOf(t, p, v)
		s, slowRepeats := traceOf(t, p, v, "--no-fast-paths")
		fast, slow = append(fast, f), append(slow, s)
		switch {
		case f == s:
			return
		case !fastRepeats || !slowRepeats || f != fast[0] || s != slow[0]:
			t.Skip("its runs depend on real time")
		}
	}
	assert.Equal(t, fast[0], slow[0])
}

// Only a run without a seed takes the shortcuts for MVars and yield.
func TestFastPathsAgreeWithGo(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	for _, p := range loadPrograms(t) {
		if realTimeOnly.MatchString(p.Name) {
			continue
		}
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			t.Run("plain", func(t *testing.T) { agree(t, p, variant{threaded: slices.Contains(threadedOnly, p.Name)}) })
			t.Run("seeded", func(t *testing.T) {
				agree(t, p, variant{threaded: !slices.Contains(unthreadedOnly, p.Name), flags: []string{"--seed=1"}})
			})
		})
	}
}

// realTimeOnly matches the programs that deal with other processes or with threads that C starts, or measure time.
var realTimeOnly = regexp.MustCompile(`^(os|fork)-|^ffi-(c-main|c-handlers|foreign-thread|interruptible|safe-blocking|try-putmvar)$|^(Churn|conc-sleepers|core-gc-modes)$`)
