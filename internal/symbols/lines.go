package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// Line is a place in the source, or zero.
type Line struct {
	File   string
	Number int
}

func (l Line) String() string { return fmt.Sprint(l.File, ":", l.Number) }

// lines has a row for each address at which the line changes.
type lines []row

type row struct {
	address uint64
	Line
}

const languageHaskell = 0x18 // DW_LANG_Haskell

// readLines keeps what it could read, since lines only add to names.
func readLines(f *elf.File) (all lines) {
	data, err := f.DWARF()
	if err != nil {
		return nil
	}
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if err != nil || unit == nil {
			break
		}
		if unit.Val(dwarf.AttrLanguage) != int64(languageHaskell) {
			continue
		}
		folder, _ := unit.Val(dwarf.AttrCompDir).(string)
		table, _ := data.LineReader(unit)
		for entry := new(dwarf.LineEntry); table != nil && table.Next(entry) == nil; {
			r := row{address: entry.Address}
			if !entry.EndSequence && entry.File != nil {
				r.Line = Line{strings.TrimPrefix(entry.File.Name, strings.TrimSuffix(folder, "/")+"/"), entry.Line}
			}
			all = append(all, r)
		}
	}
	// The end of one sequence may be the start of the next.
	slices.SortStableFunc(all, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(min(a.Number, 1), min(b.Number, 1)))
	})
	return all
}

// Line is where the Haskell code at address comes from.
func (t *Table) Line(address uint64) Line {
	if i := sort.Search(len(t.lines), func(i int) bool { return t.lines[i].address > address }); i > 0 {
		return t.lines[i-1].Line
	}
	return Line{}
}
