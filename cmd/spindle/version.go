package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s, runtime %.12s", module, rtsbuild.Fingerprint())
}
