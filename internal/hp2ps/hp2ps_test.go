package hp2ps

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/heapview"
)

const profile = `JOB "job"
DATE "today"
SAMPLE_UNIT "seconds"
VALUE_UNIT "bytes"
BEGIN_SAMPLE 0.0
steady 9000
rough 10
mid 2000
little 200
trace 10
END_SAMPLE 0.0
MARK 0.5
BEGIN_SAMPLE 1.0
steady 9100
rough 8000
mid 2500
little 200
trace 10
END_SAMPLE 1.0
`

func draw(t *testing.T, flags string, previous *Aux) (string, *Aux) {
	o, err := Parse(strings.Fields(flags))
	require.NoError(t, err)
	p, err := heapview.Read("x.hp", strings.NewReader(profile))
	require.NoError(t, err)
	var ps strings.Builder
	aux, err := o.Draw(&ps, p, previous)
	require.NoError(t, err)
	return ps.String(), aux
}

// stock runs GHC's hp2ps in a folder that holds aux, and returns its own.
func stock(t *testing.T, flags, aux string) *Aux {
	cmd := exec.CommandContext(t.Context(), "hp2ps", append(strings.Fields(flags), "x")...)
	cmd.Dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "x.hp"), []byte(profile), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "x.aux"), []byte(aux), 0o666))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	text, err := os.ReadFile(filepath.Join(cmd.Dir, "x.aux"))
	require.NoError(t, err)
	written, err := ReadAux(strings.NewReader(string(text)))
	require.NoError(t, err)
	return written
}

func assertOrder(t *testing.T, want, got *Aux, flags string) {
	order := map[string]float64{}
	for i, word := range got.words {
		order[word] = float64(i + 1)
	}
	assert.Equal(t, want.order, order, flags)
}

func TestBandsAreChosenAndOrderedAsByStock(t *testing.T) {
	for _, flags := range []string{"", "-d", "-dc", "-d -m3", "-i -m3", "-i- -m3", "-i", "-i+", "-i-", "-m1", "-m3", "-m4", "-m30", "-t0", "-t5", "-b -s -y -g -M"} {
		_, aux := draw(t, flags, nil)
		assertOrder(t, stock(t, flags, ""), aux, flags)
	}
}

func TestAuxIsSharedWithStock(t *testing.T) {
	theirs := stock(t, "-i-", "")
	theirs.xRange = 7
	_, ours := draw(t, "-p", theirs)
	assertOrder(t, theirs, ours, "-p")
	assert.Equal(t, theirs.shade, ours.shade)
	assert.EqualValues(t, 7, ours.xRange)

	var text strings.Builder
	require.NoError(t, ours.Write(&text))
	assertOrder(t, stock(t, "-p", text.String()), ours, "stock -p")

	_, err := ReadAux(strings.NewReader("X_RANGE 1.0\nY_RANGE NaN\n"))
	assert.ErrorContains(t, err, "line 2")
}

func TestPageLayout(t *testing.T) {
	for flags, want := range map[string]string{
		"": "-90 rotate", "-g": "72 108 translate", "-M": "%%Pages: 2", "-m30": "%%Pages: 2", "-M -e4in": "%%Pages: 1",
		"-e4in": "%%BoundingBox: 0 0 288 192", "-e288": "%%BoundingBox: 0 0 288 192", "-ce101.6mm": "%%BoundingBox: 0 0 288 192",
	} {
		ps, _ := draw(t, flags, nil)
		assert.Contains(t, ps, want, flags)
	}
	plain, _ := draw(t, "", nil)
	for _, flags := range []string{"-y", "-c", "-b"} {
		ps, _ := draw(t, flags, nil)
		assert.NotEqual(t, plain, ps, flags)
	}
}

func TestBadFlags(t *testing.T) {
	for _, flags := range []string{"-x", "-e", "-e1in", "-e9cm", "-t9", "-m", "a b"} {
		_, err := Parse(strings.Fields(flags))
		assert.Error(t, err, flags)
	}
}
