package remote

import (
	"fmt"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/text"
)

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(10 * time.Microsecond)
}

// DescribeStats is the totals, for people.
func DescribeStats(s *report.Stats) string {
	return fmt.Sprintf(`Running for    %v, with %v of CPU
Capabilities   %d
Threads        %d
Allocated      %s
Live           %s after the last collection, and %s after the last major one
Heap           %s
Collections    %d, of which %d major
Pauses         %v in all, and the longest %v
`, seconds(s.Seconds).Round(time.Millisecond), seconds(s.CPUSeconds).Round(time.Millisecond), s.Capabilities, s.Threads, text.Bytes(s.Allocated),
		text.Bytes(s.Live), text.Bytes(s.LiveAtMajor), text.Bytes(s.Heap), s.Collections, s.MajorCollections, seconds(s.PausedSeconds), seconds(s.LongestPause))
}

const changeColumns = "%9v %6v %11v %10v %10v %8v %7v %10v %8v\n"

// ChangeHeading is that of the rows of DescribeChange.
func ChangeHeading() string {
	return fmt.Sprintf(changeColumns, "time", "CPU", "allocated/s", "live", "heap", "pauses/s", "paused", "longest", "threads")
}

// DescribeChange is one row for the time between two readings.
func DescribeChange(before, now *report.Stats) string {
	passed := max(now.Seconds-before.Seconds, 1e-9)
	share := func(s float64) string { return fmt.Sprintf("%.0f%%", 100*s/passed) }
	allocated := float64(max(now.Allocated, before.Allocated) - before.Allocated)
	return fmt.Sprintf(changeColumns, seconds(now.Seconds).Round(time.Second), share(now.CPUSeconds-before.CPUSeconds), text.Bytes(uint64(allocated/passed)),
		text.Bytes(now.Live), text.Bytes(now.Heap), int(float64(now.Collections-before.Collections)/passed), share(now.PausedSeconds-before.PausedSeconds),
		seconds(now.RecentPause), now.Threads)
}
