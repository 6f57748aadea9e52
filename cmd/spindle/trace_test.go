package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const shortTrace = `a1: 100: cap 0: running thread 1[""] (ThreadRunGHC)
a1: 900: cap 0: thread 1[""] stopped (finished)
`

func TestTraceReadsFilesAndPipes(t *testing.T) {
	u := newcomer(t)
	u.write("run.log", shortTrace)
	summary := u.must("spindle", "trace", "run.log")
	require.Contains(t, summary, "800 ns 100.0%")

	piped := u.command("spindle", "trace", "-")
	piped.Stdin = strings.NewReader(shortTrace)
	require.Equal(t, outcome{stdout: summary}, u.start(piped)())

	for name, mark := range map[string]string{"a.json": `"traceEvents"`, "a.SVG": "<svg", "a.png": "PNG", "a.html": "<title>Trace: "} {
		u.must("spindle", "trace", "run.log", "-o", name)
		written, err := os.ReadFile(u.path(name))
		require.NoError(t, err)
		require.Contains(t, string(written), mark)
	}
}

func TestTraceRefusalsChangeNoFile(t *testing.T) {
	u := newcomer(t)
	files := map[string]string{"run.json": shortTrace, "notes": "hello", "old.svg": "old"}
	for name, text := range files {
		u.write(name, text)
	}
	u.refused("needs one file", "trace")
	u.refused("no such file", "trace", "missing")
	u.refused("is a folder", "trace", ".")
	u.refused("notes: neither an eventlog nor a -Ds trace", "trace", "notes", "-o", "old.svg")
	u.refused("is the input", "trace", "run.json", "-o", "./run.json")
	u.refused(".json, .svg or .png", "trace", "run.json", "-o", "a.txt")
	u.refused("cannot write no/a.svg: no such file", "trace", "run.json", "-o", "no/a.svg")
	u.refused("need -o", "trace", "run.json", "--from", "1s")
	u.refused("the log ends at 900 ns", "trace", "run.json", "--from", "1s", "-o", "old.svg")

	entries, err := os.ReadDir(u.dir)
	require.NoError(t, err)
	require.Len(t, entries, len(files))
	for name, text := range files {
		kept, err := os.ReadFile(u.path(name))
		require.NoError(t, err)
		require.Equal(t, text, string(kept))
	}
}
