package hp2ps

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/hp"
)

// Aux is hp2ps's FILE.aux: the scales, order and shades that -p uses again.
// Bands are named by [heapview.Word].
type Aux struct {
	xRange, yRange float64
	order, shade   map[string]float64
	words          []string // from the bottom of the stack to the top
}

func newAux() *Aux { return &Aux{order: map[string]float64{}, shade: map[string]float64{}} }

// ReadAux reads what either hp2ps wrote.
func ReadAux(in io.Reader) (*Aux, error) {
	a, lines := newAux(), bufio.NewScanner(in)
	for n := 1; lines.Scan(); n++ {
		fields := strings.Fields(lines.Text())
		if len(fields) > 0 && !a.set(fields) {
			return nil, fmt.Errorf("line %d: expected X_RANGE, Y_RANGE, ORDER or SHADE and its values, found %.60q", n, lines.Text())
		}
	}
	return a, lines.Err()
}

func (a *Aux) set(fields []string) bool {
	value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
	if inRange := value >= 0 && value <= hp.MaxValue*hp.MaxLabels; err != nil || !inRange {
		return false
	}
	switch key, n := fields[0], len(fields); {
	case key == "X_RANGE" && n == 2:
		a.xRange = value
	case key == "Y_RANGE" && n == 2:
		a.yRange = value
	case key == "ORDER" && n == 3:
		a.order[fields[1]] = value
	case key == "SHADE" && n == 3:
		a.shade[fields[1]] = min(value, 1)
	default:
		return false
	}
	return true
}

// Write writes the file. Stock hp2ps needs the decimal points.
func (a *Aux) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "X_RANGE %f\nY_RANGE %.2f\n", a.xRange, a.yRange)
	for i, word := range a.words {
		fmt.Fprintf(out, "ORDER %s %d\n", word, i+1)
	}
	for _, word := range a.words {
		fmt.Fprintf(out, "SHADE %s %.2f\n", word, a.shade[word])
	}
	return out.Flush()
}
