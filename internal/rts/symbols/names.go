package symbols

import (
	"strconv"
	"strings"
)

// parse knows PACKAGE_MODULE_NAME_KIND, where the package main is left out and a local name
// ends with a unique. It leaves the module empty for any other symbol.
func parse(symbol string) Symbol {
	words := strings.Split(symbol, "_")
	if kind := words[len(words)-1]; kind != "info" && kind != "closure" && kind != "slow" || words[0] == "stg" || words[0] == "sp" {
		// GHC writes a wrapper in C for each capi import.
		if strings.HasPrefix(symbol, "ghczuwrapper") {
			return Symbol{Name: zDecode(symbol[strings.LastIndex(symbol, "ZC")+2:])}
		}
		return Symbol{Name: symbol}
	}
	for at := range min(2, len(words)-2) {
		if module := strings.TrimPrefix(zDecode(words[at]), ":"); module != "" && module[0] >= 'A' && module[0] <= 'Z' {
			return Symbol{Package: zDecode(strings.Join(words[:at], "")), Module: module, Name: sourceName(words[at+1])}
		}
	}
	return Symbol{Name: symbol}
}

// sourceName drops the marks of a worker and of a specialisation.
func sourceName(encoded string) string {
	name := zDecode(encoded)
	for len(name) > 2 && (strings.HasPrefix(name, "$w") || strings.HasPrefix(name, "$s")) {
		name = name[2:]
	}
	return name
}

// zCodes has each escape and then what it stands for.
const zCodes = `ZL(ZR)ZM[ZN]ZC:ZZZzzzza&zb|zc^zd$ze=zg>zh#zi.zl<zm-zn!zp+zq'zr\zs/zt*zu_zv%`

// zDecode undoes GHC's encoding of names as symbols.
func zDecode(name string) string {
	var plain strings.Builder
	for name != "" {
		r, length := unescape(name)
		plain.WriteRune(r)
		name = name[length:]
	}
	return plain.String()
}

func unescape(name string) (_ rune, length int) {
	if name[0] != 'z' && name[0] != 'Z' {
		return rune(name[0]), 1
	}
	for codes := zCodes; codes != ""; codes = codes[3:] {
		if strings.HasPrefix(name, codes[:2]) {
			return rune(codes[2]), 2
		}
	}
	if digits, _, found := strings.Cut(name[1:], "U"); found {
		if r, err := strconv.ParseInt(digits, 16, 32); err == nil {
			return rune(r), len(digits) + 2
		}
	}
	return rune(name[0]), 1
}
