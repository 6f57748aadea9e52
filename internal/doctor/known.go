package doctor

import (
	"embed"
	"slices"
	"strconv"
	"strings"
)

// Each file describes the runtime as built for one supported GHC. They are
// checked in because a user who has only another GHC cannot build it. The test
// keeps them true, and rewrites the one for the ghc at hand when given -update.
//
//go:embed known
var knownFiles embed.FS

// known is the runtime for one supported GHC.
type known struct {
	version string
	defines set               // for libraries and programs
	imports set               // from the core packages
	layouts map[string]string // values, by names such as abi.HeaderSize
}

func allKnown() (all []known) {
	entries, _ := knownFiles.ReadDir("known") // embedded files cannot fail to be read
	for _, entry := range entries {
		text, _ := knownFiles.ReadFile("known/" + entry.Name())
		k := known{strings.TrimSuffix(entry.Name(), ".txt"), set{}, set{}, map[string]string{}}
		for line := range strings.Lines(string(text)) {
			switch kind, rest, _ := strings.Cut(strings.TrimSpace(line), " "); kind {
			case "defines":
				k.defines[rest] = true
			case "imports":
				k.imports[rest] = true
			case "layout":
				name, value, _ := strings.Cut(rest, " ")
				k.layouts[name] = value
			}
		}
		all = append(all, k)
	}
	return all
}

// nearest picks the closest release series, or the newer of two as close.
func nearest(all []known, version string) known {
	distance := func(k known) int { d := series(k.version) - series(version); return max(d, -d) }
	return slices.MinFunc(all, func(a, b known) int {
		if d := distance(a) - distance(b); d != 0 {
			return d
		}
		return series(b.version) - series(a.version)
	})
}

// series is GHC's own number for a version, such as 906 for 9.6.6.
func series(version string) int {
	parts := append(strings.Split(version, "."), "")
	major, _ := strconv.Atoi(parts[0])
	minor, _ := strconv.Atoi(parts[1])
	return 100*major + minor
}
