package explore

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// What the runtime says on standard error.
var (
	// A deadlock of some threads is a report and no more. The other two headings end the run.
	deadlockReport = regexp.MustCompile(`(?m)^.+: deadlock: .*\n(?:  .*\n)*`)
	finalDeadlock  = regexp.MustCompile(`(?m)^.+: deadlock: (?:every thread waits|these threads have waited)`)
	taintLine      = regexp.MustCompile(`(?m)^.*: this run may not repeat: (.*)$`)
	departureLine  = regexp.MustCompile(`(?m): ((?:the run departs from|cannot replay) .*)$`)
	farewellLine   = regexp.MustCompile(`(?m)^.*: (?:the seed of this run was \d+;|this run followed the schedule|this run forked \d+ threads).*\n`)
	forksLine      = regexp.MustCompile(`(?m): this run forked (\d+) threads$`)
	deathLine      = regexp.MustCompile(`(?m)^(.*): (thread \d+.*) died of that uncaught exception$`)
)

// How test frameworks report the first test that failed: its name, and then the message.
var (
	hspecFailure = regexp.MustCompile(`(?m)^ +1\) (.+)\n((?: {5,}.+\n)*)`)
	tastyFailure = regexp.MustCompile(`(?m)^ *(.+): +(?:FAIL|TIMEOUT).*\n((?: +.+\n){0,4})`)
	tastyAdvice  = regexp.MustCompile(`(?s)Use (-p|--quickcheck).*`)
)

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// values differ between runs that fail in one way.
	values = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\[.*\]|/tmp/\S+|0x[0-9a-f]+|-?[0-9][0-9.e-]*`)
)

// outcome is what one run did.
type outcome struct {
	Symptom
	// message is what the program said of its failure, and signature what all such messages share.
	message, signature string
	stdout             *capture
	stderr             string
	// taint is what outside the program influenced the run, and departure is why
	// it could not follow its schedule.
	taint, departure string
	// uncaught tells of the first thread that died of an exception.
	uncaught string
	// followed is set if the runtime said that a failing run was a replay.
	followed bool
	forks    int
	took     time.Duration
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

func (e *explorer) judge(status syscall.WaitStatus, killed bool, stdout *capture, stderr string) *outcome {
	o := &outcome{stdout: stdout, stderr: farewellLine.ReplaceAllString(stderr, ""), taint: submatch(taintLine, stderr), uncaught: firstDeath(stderr)}
	o.followed = strings.Contains(stderr, ": this run followed the schedule ")
	o.forks, _ = strconv.Atoi(submatch(forksLine, stderr))
	if status.ExitStatus() == exitDeparted {
		o.departure = submatch(departureLine, stderr)
	}
	switch {
	case status.Signaled() && killed:
		o.Kind, o.message = Hang, o.uncaught
	case status.Signaled():
		o.Symptom = Symptom{Kind: Signal, Status: 128 + int(status.Signal())}
	case status.ExitStatus() != 0:
		o.Symptom, o.message = Symptom{Kind: Exit, Status: status.ExitStatus()}, complaint(stdout.String(), o.stderr)
		if finalDeadlock.MatchString(stderr) || deadlockReport.MatchString(stderr) && (o.message == "" || blamesDeadlock(o.message)) {
			// A thread that has died may be what the others wait for.
			o.Kind, o.message = Deadlock, o.uncaught
		}
	case e.FailOnUncaught && o.uncaught != "":
		o.Kind, o.message = Uncaught, o.uncaught
	case e.expected != nil && !e.expected.equal(stdout):
		o.Kind = Output
	}
	o.signature = signature(o.message)
	return o
}

func blamesDeadlock(message string) bool {
	return slices.ContainsFunc([]string{"blocked indefinitely", "BlockedIndefinitely", "<<loop>>", "<<deadlock>>"}, func(words string) bool { return strings.Contains(message, words) })
}

func signature(message string) string { return values.ReplaceAllString(message, "") }

// firstDeath joins the runtime's line on a thread with base's report of the exception, which comes before it.
func firstDeath(stderr string) string {
	at := deathLine.FindStringSubmatchIndex(stderr)
	if at == nil {
		return ""
	}
	before, program := stderr[:at[0]], stderr[at[2]:at[3]]
	if start := strings.LastIndex(before, program+": "); start >= 0 {
		before = before[start+len(program)+2:]
	}
	return stderr[at[4]:at[5]] + " died of " + oneLine(exceptionType.ReplaceAllString(withoutBacktrace(before), ""))
}

// complaint finds the message of a program that failed.
func complaint(stdout, stderr string) string {
	stdout = colour.ReplaceAllString(stdout, "")
	for _, pattern := range []*regexp.Regexp{hspecFailure, tastyFailure} {
		if m := pattern.FindStringSubmatch(stdout); m != nil {
			return oneLine(m[1] + ": " + tastyAdvice.ReplaceAllString(withoutBacktrace(m[2]), ""))
		}
	}
	for _, ours := range []*regexp.Regexp{deadlockReport, taintLine} {
		stderr = ours.ReplaceAllString(stderr, "")
	}
	return cmp.Or(lastLine(backtrace.ReplaceAllString(deathLine.ReplaceAllString(stderr, ""), "")), lastLine(stdout))
}

// From GHC 9.12 on, base puts that before the message.
var exceptionType = regexp.MustCompile(`\AUncaught exception .*:\n`)

var backtrace = regexp.MustCompile(`(?m)^ *(?:CallStack \(from .*\)|HasCallStack backtrace):\n(?: +.*\n)*`)

func withoutBacktrace(message string) string { return backtrace.ReplaceAllString(message, "") }

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return oneLine(text[strings.LastIndexByte(text, '\n')+1:])
}

func oneLine(text string) string {
	const longest = 300
	line := []rune(strings.Join(strings.Fields(colour.ReplaceAllString(text, "")), " "))
	return string(line[:min(len(line), longest)])
}

func (o *outcome) failed() bool { return o.Kind != "" }

// anyMessage is the signature of a failure whose message differs between runs of one seed.
const anyMessage = "\x00"

// alike reports whether other is the same failure, as far as can be told.
func (o *outcome) alike(other *outcome) bool {
	return o.Symptom == other.Symptom && (o.signature == other.signature || o.signature == anyMessage)
}

// repeats reports whether o failed just as first did.
func (o *outcome) repeats(first *outcome) bool {
	return first.alike(o) && o.departure == "" && (o.Kind != Output || o.stdout.equal(first.stdout))
}
