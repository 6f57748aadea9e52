package dstext

import (
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// noise reads what the runtime prints with no prefix: thread dumps, the processor
// groups of Windows, and errors.
func (p *parser) noise(words []word) {
	for i := 0; i < len(words); i++ {
		rest := words[i:]
		switch words[i].text {
		case "thread":
			if thread, address, ok := waitingOnMVar(rest); ok {
				p.send(event.Event{Kind: event.WaitsOnMVar, Cap: event.NoCap, Thread: thread, N: address})
			}
		case "Number":
			if n, ok := match(rest, "Number of processor groups detected: #"); ok {
				p.send(event.Event{Kind: event.Groups, Cap: event.NoCap, N: n[0]})
			} else if n, ok := match(rest, "Number of active processors in group # detected: #"); ok {
				p.send(event.Event{Kind: event.GroupSize, Cap: event.NoCap, Thread: n[0], N: n[1]})
			}
		default:
			if text, length := failure(rest); length > 0 {
				p.send(event.Event{Kind: event.Failure, Cap: event.NoCap, Text: text})
				i += length - 1
			}
		}
	}
}

// waitingOnMVar reads `thread 3 @ ADDRESS ["label"] is blocked on an MVar @ ADDRESS`.
func waitingOnMVar(words []word) (thread, address uint64, ok bool) {
	n, ok := match(words, "thread # @")
	if !ok || len(words) < 5 {
		return 0, 0, false
	}
	if words = words[4:]; words[0].text == "" {
		words = words[1:]
	}
	for _, pattern := range []string{"is blocked on an MVar @", "is blocked on atomic MVar read @"} {
		if length := strings.Count(pattern, " ") + 1; starts(words, pattern) && len(words) > length {
			address, err := strconv.ParseUint(strings.TrimPrefix(words[length].text, "0x"), 16, 64)
			return n[0], address, err == nil
		}
	}
	return 0, 0, false
}
