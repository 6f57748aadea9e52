package programs

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/program"
)

// heapExhausted is the stock runtime's exit status for want of memory.
const heapExhausted = 251

func TestFaultsEndWithAShortMessage(t *testing.T) {
	p := load(t, "faults", "faults")
	killedBy := func(s syscall.Signal) int { return 128 + int(s) }
	const outOfMemory = `(?i)out of memory|heap exhausted|heap overflow`

	for _, fault := range []struct {
		args    string
		status  int
		message string // a pattern for stderr
	}{
		{"unsafe-call", killedBy(syscall.SIGSEGV), `(?i)foreign`},
		{"safe-call", killedBy(syscall.SIGSEGV), `(?i)foreign`},
		{"forked-thread", killedBy(syscall.SIGSEGV), `(?i)foreign`},
		{"foreign-thread", killedBy(syscall.SIGSEGV), `(?i)foreign`},
		{"poke", killedBy(syscall.SIGSEGV), `(?i)haskell`},
		{"divide", killedBy(syscall.SIGFPE), `(?i)foreign`},
		{"c-stack", killedBy(syscall.SIGSEGV), `(?i)foreign|stack`},
		{"abort", killedBy(syscall.SIGABRT), ``},
		{"heap-limit +RTS -M20m", heapExhausted, outOfMemory},
		{"huge-object", heapExhausted, outOfMemory},
		{"system-limit", heapExhausted, outOfMemory},
	} {
		args := strings.Fields(fault.args)
		for way, threaded := range map[string]bool{"threaded": true, "unthreaded": false} {
			t.Run(args[0]+"/"+way, func(t *testing.T) {
				t.Parallel()
				// What a fault looks like is Spindle's own promise, so -stock does not apply.
				exe := build(t, p, program.Way{Runtime: program.Spindle, Threaded: threaded})
				o := run(t, append([]string{exe}, args...)...)
				stderr := clip(o.stderr)
				assert.Equal(t, fault.status, o.status, stderr)
				assert.Regexp(t, fault.message, stderr)
				assert.NotRegexp(t, `goroutine \d|runtime\.\w|\.go:\d`, stderr)
				assert.LessOrEqual(t, strings.Count(o.stderr, "\n"), 6, stderr)
			})
		}
	}
}
