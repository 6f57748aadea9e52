package symbols

import (
	"cmp"
	"debug/dwarf"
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
	file    *string
	number  int
}

const languageHaskell = 0x18 // DW_LANG_Haskell

// readLines keeps what it could read, since lines only add to names.
func (t *Table) readLines() (all lines) {
	section := func(name string) []byte { return t.contents(t.file.Section(".debug_" + name)) }
	data, err := dwarf.New(section("abbrev"), nil, nil, section("info"), section("line"), nil, section("ranges"), section("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		_ = data.AddSection(".debug_"+name, section(name)) // it only stores them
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
		files := map[*dwarf.LineFile]*string{}
		table, _ := data.LineReader(unit)
		for entry := new(dwarf.LineEntry); table != nil && table.Next(entry) == nil; {
			r := row{address: entry.Address}
			if !entry.EndSequence && entry.File != nil {
				if files[entry.File] == nil {
					files[entry.File] = new(strings.TrimPrefix(entry.File.Name, strings.TrimSuffix(folder, "/")+"/"))
				}
				r.file, r.number = files[entry.File], entry.Line
			}
			all = append(all, r)
		}
	}
	// The end of one sequence may be the start of the next.
	slices.SortStableFunc(all, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(min(a.number, 1), min(b.number, 1)))
	})
	return all
}

// Line is where the Haskell code at address comes from.
func (t *Table) Line(address uint64) Line {
	if i := sort.Search(len(t.lines), func(i int) bool { return t.lines[i].address > address }); i > 0 && t.lines[i-1].file != nil {
		return Line{*t.lines[i-1].file, t.lines[i-1].number}
	}
	return Line{}
}
