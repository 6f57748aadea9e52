package flags

import (
	"runtime"
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/has"
)

const helpPreamble = `Usage: PROGRAM [ARGS] [+RTS OPTIONS [-RTS ARGS]]... [--RTS ARGS]

This program runs on Spindle. Options for the runtime go between +RTS and -RTS,
or in the GHCRTS environment variable. Everything after --RTS is the program's.
A size is in bytes, or ends in k, m, g or w (words).

Options marked "no meaning here" are accepted and do nothing.
Options marked "not supported yet" stop the program.
`

// help returns the text of -?.
func help() string {
	const indent = "                  "
	var b strings.Builder
	b.WriteString(helpPreamble)
	for _, s := range table {
		b.WriteString("\n" + s.title + ":\n")
		for _, f := range s.flags {
			synopsis := "  " + f.name + f.value
			if len(synopsis) < len(indent) {
				b.WriteString(synopsis + indent[len(synopsis):])
			} else {
				b.WriteString(synopsis + "\n" + indent)
			}
			b.WriteString(f.help)
			if f.threaded {
				b.WriteString(" [-threaded]")
			}
			if f.profiled {
				b.WriteString(" [-prof]")
			}
			if f.status != acts {
				b.WriteString(" [" + f.status.String() + "]")
			}
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// info returns the text of --info: a Haskell list of pairs of strings.
func info(p *Program) string {
	way := "rts_v"
	if p.Threaded {
		way = "rts_thr"
	}
	if p.Profiled {
		way = strings.TrimSuffix(way, "_v") + "_p"
	}
	arch := runtime.GOARCH
	switch arch {
	case "amd64":
		arch = "x86_64"
	case "arm64":
		arch = "aarch64"
	}

	var b strings.Builder
	b.WriteString(` [("GHC RTS", "YES")` + "\n")
	pair := func(key, value string) {
		b.WriteString(" ,(" + haskellString(key) + ", " + haskellString(value) + ")\n")
	}
	pair("GHC version", p.GHCVersion)
	pair("RTS way", way)
	for _, role := range [...]string{"Build", "Host", "Target"} {
		pair(role+" platform", arch+"-unknown-"+runtime.GOOS)
		pair(role+" architecture", arch)
		pair(role+" OS", runtime.GOOS)
		pair(role+" vendor", "unknown")
	}
	pair("Word size", strconv.Itoa(8*wordSize))
	pair("Compiler unregisterised", "NO")
	pair("Tables next to code", "YES")
	pair("Flag -with-rtsopts", p.Linked)
	if has.NamedIOManagers {
		pair("I/O manager default", ioManager(p.Threaded))
	}
	pair("RTS implementation", "spindle")
	pair("Go version", runtime.Version())
	b.WriteString(" ]\n")
	return b.String()
}

// haskellString quotes s so that Haskell's read accepts it.
func haskellString(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s) + `"`
}
