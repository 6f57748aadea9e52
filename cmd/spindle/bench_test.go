package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBenchComparesTheRuntimes(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", hello)
	u.must("ghc", "-rtsopts", "Main.hs", "-o", "stock")
	u.must("spindle", "ghc", "-rtsopts", "Main.hs", "-o", "ours")
	report := u.must("spindle", "bench", "--runs", "2", "--vs", "./stock", "./ours", "--", "an argument")
	assert.Contains(t, report, "./ours / ./stock")
	assert.Regexp(t, `bytes allocated +[1-9]`, report)
	assert.Contains(t, u.must("spindle", "bench", "--runs", "1", "--benchstat", "-", "./ours"), "BenchmarkOurs 1 ")

	u.must("ghc", "Main.hs", "-o", "closed-stock")
	u.must("spindle", "ghc", "Main.hs", "-o", "closed-ours")
	for _, exe := range []string{"./closed-stock", "./closed-ours"} {
		u.refused("linked without -rtsopts", "bench", exe)
		assert.Contains(t, u.must("spindle", "bench", "--runs", "1", "--no-counters", exe), "CPU time")
	}
}

func TestBenchMisuse(t *testing.T) {
	u := newcomer(t)
	u.refused("name the executable", "bench")
	u.refused("at least 1", "bench", "--runs", "0", "true")
	u.refused("cannot run ./missing", "bench", "./missing")
}
