package explore

import (
	"cmp"
	"debug/elf"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// symbol is the code of a Haskell function. Its size covers the places that calls
// return to, but not its local closures, which come before it and have no symbols.
type symbol struct {
	start, size       uint64
	pkg, module, name string
}

// symbols is sorted by address.
type symbols []symbol

// loadSymbols returns nothing for a stripped executable, or one that is loaded at
// an address of the kernel's choice.
func loadSymbols(path string) (table symbols) {
	f, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	all, err := f.Symbols()
	if err != nil || f.Type != elf.ET_EXEC {
		return nil
	}
	for _, s := range all {
		if int(s.Section) < len(f.Sections) && f.Sections[s.Section].Flags&elf.SHF_EXECINSTR != 0 {
			if sym := parseSymbol(s.Name); sym.module != "" || elf.ST_BIND(s.Info) != elf.STB_LOCAL {
				sym.start, sym.size = s.Value, s.Size
				table = append(table, sym)
			}
		}
	}
	slices.SortFunc(table, func(a, b symbol) int { return cmp.Compare(a.start, b.start) })
	return table
}

var haskellSymbol = regexp.MustCompile(`^(?:([^_]+)_)?([A-Z][^_]*)_([^_]+)_info$`)

// parseSymbol leaves the module empty for code that is not a Haskell function.
func parseSymbol(name string) symbol {
	m := haskellSymbol.FindStringSubmatch(name)
	if m == nil || m[1] == "stg" || m[1] == "sp" {
		return symbol{}
	}
	return symbol{pkg: zDecode(m[1]), module: strings.TrimPrefix(zDecode(m[2]), ":"), name: strings.TrimPrefix(zDecode(m[3]), "$w")}
}

// distance is 0 for the program's own code, 1 for a library and 2 for GHC's.
func (s symbol) distance() int {
	switch {
	case s.pkg == "" || s.pkg == "main":
		return 0
	case s.pkg == "base" || s.pkg == "ghc-prim" || strings.HasPrefix(s.pkg, "stm-"):
		return 2
	}
	return 1
}

// threadStarters have the outermost frames of every thread, which say nothing about it.
var threadStarters = []string{"GHC.TopHandler", "GHC.Conc.Sync", "Control.Concurrent"}

// inHandle reports whether the innermost frame with a name belongs to base's Handles.
func (t symbols) inHandle(code []uint64) bool {
	for _, address := range code {
		if s, name := t.lookup(address); name != "" {
			return strings.HasPrefix(s.module, "GHC.IO.Handle") || s.module == "GHC.IO.FD"
		}
	}
	return false
}

// where names the innermost of the frames that are closest to the user's own code.
func (t symbols) where(code []uint64) (place string) {
	best := 3
	for _, address := range code {
		if s, name := t.lookup(address); name != "" && s.distance() < best && !slices.Contains(threadStarters, s.module) {
			best, place = s.distance(), name
		}
	}
	return place
}

// lookup names the function that holds address, or else the module, if the address
// lies between two functions of one.
func (t symbols) lookup(address uint64) (symbol, string) {
	i := sort.Search(len(t), func(i int) bool { return t[i].start > address })
	if i == 0 || t[i-1].module == "" {
		return symbol{}, ""
	}
	s := t[i-1]
	switch {
	case address < s.start+s.size:
		return s, s.module + "." + s.name
	case i < len(t) && t[i].module == s.module && t[i].pkg == s.pkg:
		return s, "module " + s.module
	}
	return symbol{}, ""
}

var (
	zEscape = regexp.MustCompile(`z[0-9][0-9a-f]*U|[zZ][a-zA-Z]`)
	zCodes  = map[string]string{
		"ZL": "(", "ZR": ")", "ZM": "[", "ZN": "]", "ZC": ":", "ZZ": "Z", "zz": "z", "za": "&", "zb": "|",
		"zc": "^", "zd": "$", "ze": "=", "zg": ">", "zh": "#", "zi": ".", "zl": "<", "zm": "-", "zn": "!",
		"zp": "+", "zq": "'", "zr": `\`, "zs": "/", "zt": "*", "zu": "_", "zv": "%",
	}
)

// zDecode undoes GHC's encoding of names as symbols.
func zDecode(name string) string {
	return zEscape.ReplaceAllStringFunc(name, func(code string) string {
		if r, err := strconv.ParseInt(code[1:len(code)-1], 16, 32); err == nil {
			return string(rune(r))
		}
		return cmp.Or(zCodes[code], code)
	})
}
