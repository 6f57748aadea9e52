package flags

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// This file reads the text that follows a flag's name. Stock reads as much of a
// number as it can and drops the rest, so that -K64MB is 64 bytes. Here text
// that is left over is an error.

// The largest sizes that stock accepts.
const (
	maxHeapBytes  = math.MaxInt64
	maxStackBytes = math.MaxUint32
)

// parseReal reads a decimal number that is not negative.
func parseReal(s string) (float64, bool) {
	// ParseFloat alone would also take "inf", "nan" and "1_0".
	if strings.Trim(s, "0123456789.eE+-") != "" {
		return 0, false
	}
	x, err := strconv.ParseFloat(s, 64)
	return x, err == nil && x >= 0
}

// setSize reads a size such as 64k or 1.5g, and rounds it down to the unit.
func setSize(dst *uint64, s string, least, most, unit uint64) error {
	scale := 1.0
	if s != "" {
		if i := strings.IndexByte("wWkKmMgG", s[len(s)-1]); i >= 0 {
			s, scale = s[:len(s)-1], [...]float64{wordSize, kib, mib, gib}[i/2]
		}
	}
	x, ok := parseReal(s)
	if !ok {
		return errors.New("expected a size, such as 512k, 64m or 2g")
	}
	if x *= scale; x < float64(least) || x > float64(most) {
		return errors.New("size outside allowed range (" +
			strconv.FormatUint(least, 10) + " - " + strconv.FormatUint(most, 10) + ")")
	}
	*dst = uint64(x) / unit * unit
	return nil
}

func setHeapSize(dst *uint64, s string, least uint64) error {
	return setSize(dst, s, least, maxHeapBytes, blockSize)
}

func setStackSize(dst *uint64, s string, least uint64) error {
	return setSize(dst, s, least, maxStackBytes, wordSize)
}

func setCount(dst *int, s string, least int) error {
	n, err := strconv.ParseInt(s, 10, 32)
	if err != nil || int(n) < least {
		return errors.New("expected a whole number, " + strconv.Itoa(least) + " or more")
	}
	*dst = int(n)
	return nil
}

func setFactor(dst *float64, s string) error {
	x, ok := parseReal(s)
	if !ok {
		return errors.New("expected a number, 0 or more")
	}
	*dst = x
	return nil
}

func setPercent(dst *float64, s string) error {
	x, ok := parseReal(s)
	if !ok || x > 100 {
		return errors.New("expected a percentage, from 0 to 100")
	}
	*dst = x
	return nil
}

func setSeconds(dst *time.Duration, s string) error {
	x, ok := parseReal(s)
	if x = math.Round(x * float64(time.Second)); !ok || x >= math.MaxInt64 {
		return errors.New("expected a time in seconds, such as 0.5")
	}
	*dst = time.Duration(x)
	return nil
}

// setBits reads an address or a mask. Base 0 means that a prefix chooses it.
func setBits(dst *uint64, s string, base int) error {
	n, err := strconv.ParseUint(s, base, 64)
	if err != nil {
		return errors.New("expected an address or a bit mask")
	}
	*dst = n
	return nil
}

// setEither reads one of two words; the first means true.
func setEither(dst *bool, s, yes, no string) error {
	if s != yes && s != no {
		return errors.New("expected " + yes + " or " + no)
	}
	*dst = s == yes
	return nil
}

func setName(dst *string, s string) error {
	if s == "" {
		return errors.New("expected a file name")
	}
	*dst = s
	return nil
}

// assign lets a flag that cannot fail be written in one line of the table.
func assign[T any](dst *T, value T) error {
	*dst = value
	return nil
}

// orZero is for the flags whose value, when left out, is zero.
func orZero(s string) string {
	if s == "" {
		return "0"
	}
	return s
}

func (o *Options) setStats(level stats.Level, file string) error {
	if file == "stderr" {
		file = ""
	}
	o.Stats, o.StatsFile = level, file
	return nil
}

// ioManager names the one that the program's way has.
func ioManager(threaded bool) string {
	if threaded {
		return "mio"
	}
	return "select"
}

func (o *Options) setIOManager(name string) error {
	if own := ioManager(o.threaded); name != "auto" && name != own && name != "native" && name != "posix" {
		return errors.New("expected auto or " + own)
	}
	return assign(&o.shown.ioManager, name)
}

// setEventClasses reads the letters after -l or -v. Each turns a class on, or
// off if it follows a minus sign.
func (o *Options) setEventClasses(letters string) error {
	c := &o.EventClasses
	c.Scheduler, c.GC, c.SparksSampled, c.User = true, true, true, true
	on := true
	for _, letter := range letters {
		switch letter {
		case '-':
		case 's':
			c.Scheduler = on
		case 'g':
			c.GC = on
		case 'n':
			c.NonmovingGC = on
		case 'p':
			c.SparksSampled = on
		case 'f':
			c.SparksFull = on
		case 'u':
			c.User = on
		case 'T':
			c.Ticky = on
		case 't':
			c.Timestamps = on
		case 'a':
			c.Scheduler, c.GC, c.SparksSampled, c.SparksFull, c.User = on, on, on, on, on
			if has.TickyEvents {
				c.NonmovingGC, c.Ticky = on, on
			}
		default:
			return errors.New("there is no class of events called " + string(letter))
		}
		on = letter != '-'
	}
	return nil
}

// setDebug reads the one letter after -D.
func (o *Options) setDebug(letter string) error {
	if !strings.Contains(debugLetters, letter) {
		return errors.New("expected letters from " + debugLetters)
	}
	o.shown.debugLetters += letter
	o.Verify = o.Verify || letter == "S"
	o.TraceScheduler = o.TraceScheduler || letter == "s"
	o.TraceGC = o.TraceGC || letter == "g"
	return nil
}
