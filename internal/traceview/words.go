package traceview

import (
	"fmt"

	"github.com/spindle-rts/spindle/internal/text"
)

func duration(ns uint64) string {
	switch t := float64(ns); {
	case ns < 1e3:
		return fmt.Sprintf("%d ns", ns)
	case ns < 1e6:
		return fmt.Sprintf("%.1f µs", t/1e3)
	case ns < 1e9:
		return fmt.Sprintf("%.2f ms", t/1e6)
	default:
		return fmt.Sprintf("%.3f s", t/1e9)
	}
}

func percent(part, whole uint64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func threadName(thread uint64, label string) string {
	if label == "" {
		return fmt.Sprint("thread ", thread)
	}
	return fmt.Sprintf("thread %d (%s)", thread, text.Label(label))
}
