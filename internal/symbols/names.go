package symbols

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var haskellSymbol = regexp.MustCompile(`^(?:([^_]+)_)?([A-Z][^_]*)_([^_]+)_info$`)

// parse leaves the module empty for code that is not a Haskell function.
func parse(name string) Symbol {
	m := haskellSymbol.FindStringSubmatch(name)
	if m == nil || m[1] == "stg" || m[1] == "sp" {
		return Symbol{Name: name}
	}
	return Symbol{Package: zDecode(m[1]), Module: strings.TrimPrefix(zDecode(m[2]), ":"), Name: strings.TrimPrefix(zDecode(m[3]), "$w")}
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
