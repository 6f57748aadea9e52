// Package hp2ps follows the command line and the conventions of GHC's hp2ps.
package hp2ps

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/internal/heapview"
)

// Options is a parsed command line.
type Options struct {
	File     string // empty for a filter
	Help     bool
	Previous bool

	page         heapview.Page
	smallTitle   bool
	colour       bool
	byDeviation  bool
	byName       int // 1 puts the greatest on top, -1 the least
	mostBands    int // 0 for no limit
	tracePercent float64
}

// Parse reads hp2ps's arguments. No flag library fits them: letters cluster,
// and a value is whatever follows its letter in the same word.
func Parse(args []string) (Options, error) {
	o := Options{mostBands: heapview.KeyRows, tracePercent: 1}
	for _, arg := range args {
		switch {
		case arg == "--help":
			o.Help = true
		case strings.HasPrefix(arg, "-"):
			if err := o.parseCluster(arg[1:]); err != nil {
				return o, fmt.Errorf("%q: %w; see spindle hp2ps --help", arg, err)
			}
		case o.File != "":
			return o, fmt.Errorf("hp2ps takes one file, not %q and %q; a flag's value has no space before it, as in -e8in", o.File, arg)
		default:
			o.File = arg
		}
	}
	return o, nil
}

func (o *Options) parseCluster(letters string) error {
	switches := map[rune]*bool{
		'b': &o.page.BigTitle, 'c': &o.colour, 'd': &o.byDeviation, 'g': &o.page.Upright, 'M': &o.page.KeyApart,
		'p': &o.Previous, 's': &o.smallTitle, 'y': &o.page.HideMarks, '?': &o.Help, 'h': &o.Help,
	}
	for i, letter := range letters {
		if on, ok := switches[letter]; ok {
			*on = true
			continue
		}
		return o.parseValue(letter, letters[i+1:])
	}
	return nil
}

func (o *Options) parseValue(letter rune, value string) (err error) {
	switch letter {
	case 'e':
		o.page.EPSWidth, err = parseWidth(value)
		return err
	case 'i':
		if o.byName = 1; strings.HasPrefix(value, "-") {
			o.byName = -1
		}
		return o.parseCluster(strings.TrimLeft(value, "+-"))
	case 'm':
		rest := strings.TrimLeft(value, "0123456789")
		if o.mostBands, err = strconv.Atoi(strings.TrimSuffix(value, rest)); err != nil {
			return errors.New("-m needs a number of bands, as in -m10")
		}
		return o.parseCluster(rest)
	case 't':
		rest := strings.TrimLeft(value, "0123456789.")
		if o.tracePercent, err = strconv.ParseFloat(strings.TrimSuffix(value, rest), 64); err != nil || o.tracePercent > 5 {
			return errors.New("-t needs a percentage from 0 to 5, as in -t0.5")
		}
		return o.parseCluster(rest)
	}
	return fmt.Errorf("unknown flag %q", letter)
}

func parseWidth(value string) (points float64, err error) {
	unit := strings.TrimLeft(value, "0123456789.")
	points, err = strconv.ParseFloat(strings.TrimSuffix(value, unit), 64)
	points *= map[string]float64{"": 1, "pt": 1, "in": 72, "mm": 72 / 25.4}[unit]
	if err != nil || points < 2*72 {
		return 0, errors.New("-e needs a width of 2 inches or more, in in, mm or pt, as in -e8in")
	}
	return points, nil
}
