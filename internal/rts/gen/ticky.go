package main

import (
	"os"
	"path/filepath"
	"regexp"
)

// writeTickyCounters lists the counters that GHC's header declares.
func writeTickyCounters(o *output, includeDirs []string) {
	declaration := regexp.MustCompile(`(?m)^EXTERN StgInt (\w+).*INIT`)
	for _, dir := range includeDirs {
		header, _ := os.ReadFile(filepath.Join(dir, "stg", "Ticky.h")) // only one folder has it
		for _, match := range declaration.FindAllSubmatch(header, -1) {
			o.line("COUNTER(%s)", match[1])
		}
	}
}
