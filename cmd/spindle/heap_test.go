package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const cutProfile = `JOB "prog"
DATE "today"
SAMPLE_UNIT "seconds"
VALUE_UNIT "bytes"
BEGIN_SAMPLE 0.5
THUNK	2500
END_SAMPLE 0.5
BEGIN_SAMPLE 1.0
THU`

func TestHeap(t *testing.T) {
	u := newcomer(t)
	u.write("prog.hp", cutProfile)
	o := u.try("spindle", "heap", "prog.hp")
	assert.Zero(t, o.status)
	assert.Contains(t, o.stdout, "Peak: 2.5 kB at 0.5 seconds")
	assert.Regexp(t, `\Aspindle: warning: prog.hp: line 9: the file is cut short[^\n]*\n\z`, o.stderr)
	assert.Contains(t, u.must("spindle", "heap", "prog.hp", "--compare", "prog.hp"), "No band's peak changed")
	u.must("spindle", "heap", "prog.hp", "-o", "prog.svg")
	assert.FileExists(t, u.path("prog.svg"))

	u.write("bad.hp", cutProfile+"\n")
	require.NoError(t, os.Symlink("prog.hp", u.path("link.hp")))
	u.refused("bad.hp: line 9: expected a label", "heap", "bad.hp")
	u.refused("is being read", "heap", "prog.hp", "-o", "link.hp")
	u.refused("cannot tell the format", "heap", "prog.hp", "-o", "prog.gif")
	u.refused("holds one profile", "heap", "prog.hp", "--compare", "prog.hp", "-o", "x.hp")
	u.refused("no such file", "heap", "missing.hp")
}

func TestFailedViewKeepsTheOldFile(t *testing.T) {
	u := newcomer(t)
	u.write("out.svg", "old")
	require.Error(t, writeView(t.Context(), u.path("out.svg"), func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, io.ErrShortWrite)
	}))
	text, err := os.ReadFile(u.path("out.svg"))
	require.NoError(t, err)
	assert.Equal(t, "old", string(text))
	files, err := os.ReadDir(u.dir)
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestHp2ps(t *testing.T) {
	u := newcomer(t)
	u.write("runs/prog.v2.hp", cutProfile)
	u.refused("-p needs", "hp2ps", "-p", "runs/prog.v2")
	u.must("spindle", "hp2ps", "-c", "runs/prog.v2")
	assert.FileExists(t, u.path("prog.v2.ps"))
	u.must("spindle", "hp2ps", "-p", "runs/prog.v2.hp")
	assert.Contains(t, u.must("spindle", "hp2ps", "-?"), "Examples:")

	filter := u.command("spindle", "hp2ps")
	filter.Stdin = strings.NewReader(cutProfile)
	assert.Contains(t, u.start(filter)().stdout, "(THUNK) show")
}
