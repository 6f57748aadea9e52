package schedule

import (
	"bytes"
	_ "embed"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every later release must open this file. Never edit it: a new version gets a new file.
//
//go:embed testdata/v1.schedule
var version1 string

//go:embed testdata/v2.schedule
var version2 string

func sample() *Schedule {
	s := &Schedule{Header: Header{Program: "4811208-9c1f03aa", Name: "flaky tést", Seed: math.MaxUint64, Capabilities: 2, Slice: 65536}}
	for i, kind := range []Kind{
		TakeMVar, PutMVar, ReadMVar, TryTakeMVar, TryPutMVar, Fork, ThrowTo, Atomically, Commit,
		Peek, Modify, Write, Wrote, Returns, Blocks, Yields, SliceEnds, Finishes, Waits,
	} {
		s.Switches = append(s.Switches, Switch{Thread: 5, Point: uint64(i + 1), At: kind, To: 7})
	}
	return s
}

func read(text string) (*Schedule, error) { return Read(strings.NewReader(text)) }

func edited(old, with string) string { return strings.Replace(version1, old, with, 1) }

func TestVersion1Opens(t *testing.T) {
	s, err := read(version1)
	require.NoError(t, err)
	assert.Equal(t, sample(), s)
	assert.Equal(t, 14, s.Preemptions())
}

func TestVersion2Opens(t *testing.T) {
	s, err := read(version2)
	require.NoError(t, err)
	assert.Equal(t, AllFaults, s.Faults)
	assert.Equal(t, []Switch{{0, 1, Late, 2500000}, {5, 3, Stall, 0}, {5, 4, Short, 100}, {5, 5, Interrupted, 0}, {6, 2, Stepped, 133}, {6, 2, Between, 5}}, s.Switches)
	assert.Equal(t, version2, string(s.Bytes()))
	for old, message := range map[string]string{"stalls,": "does not list stalls", "faults ": "expected faults"} {
		_, err := read(strings.Replace(version2, old, "", 1))
		assert.ErrorContains(t, err, message)
	}
}

func TestRoundTrip(t *testing.T) {
	for _, name := range []string{"", "two  spaces", `"quoted" \ #`, "line\nbreak", "\xff", "program"} {
		// An identity may be any word, even one that is part of its key.
		for _, id := range []string{"1-00000000", "a"} {
			want := sample()
			want.Name, want.Program = name, id
			got, err := read(string(want.Bytes()))
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestReadAcceptsWhatEditorsDo(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(version1, "\n", "\r\n"),
		"byte order mark":  "\uFEFF" + version1,
		"no final newline": strings.TrimSpace(version1),
		"blank lines":      strings.ReplaceAll(version1, "\n", "\n\n"),
		"comments":         "# found by CI\n" + version1 + "# that is all\n",
		"indentation":      strings.ReplaceAll(version1, "\n", " \n\t"),
		"tabs":             strings.ReplaceAll(version1, "switch ", "switch\t"),
	} {
		s, err := read(text)
		require.NoError(t, err, name)
		assert.Equal(t, sample(), s, name)
	}
}

func TestReadSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ text, message string }{
		{"", "empty"},
		{"\x7fELF", "line 1: not a schedule"},
		{"\xff\xfes\x00p\x00", "UTF-8"},
		{strings.Repeat("x", 2*MaxLine), "line 1: longer than"},
		{strings.ReplaceAll(version1, "\n", "\r"), "line 1: a carriage return"},
		{"spindle-schedule 1\n", "no program line"},
		{edited("schedule 1", "schedule 99"), "line 1: the format is version 99"},
		{edited(`"flaky tést"`, "flaky"), "line 2: the program's name must be in double quotes"},
		{edited("seed ", "sead "), "line 3: expected seed"},
		{edited("615", "616"), `line 3: "18446744073709551616" is not a whole number`},
		{edited("capabilities 2", "capabilities 0"), "line 4: capabilities 0 is out of range"},
		{edited("65536", "1"), "line 5: slice 1 is out of range"},
		{edited("65536", "65 536"), `line 5: "65 536" is not a whole number`},
		{edited("switch 5", "switch -5"), `line 6: "-5" is not a whole number`},
		{edited("takeMVar", "grab"), `line 6: "grab" is not a kind`},
		{edited("takeMVar 7", "takeMVar"), "line 6: expected"},
		{edited("switch 5 1 takeMVar 7\n", ""), "counts 19 switches, but there are 18"},
		{version1 + version1, "follows the end line"},
	} {
		s, err := read(c.text)
		assert.ErrorContains(t, err, c.message)
		assert.Nil(t, s, c.message)
	}
	_, err := Read(iotest.ErrReader(io.ErrClosedPipe))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestCutFiles(t *testing.T) {
	for n := range len(version1) - 1 {
		_, err := read(version1[:n])
		assert.Error(t, err, "cut at byte %d", n)
	}
	s, err := read(edited("end 19\n", ""))
	assert.ErrorIs(t, err, ErrCut)
	assert.Equal(t, sample(), s)
}

func TestIdentify(t *testing.T) {
	id, err := Identify(strings.NewReader("123456789"))
	require.NoError(t, err)
	assert.Equal(t, "9-e3069283", id, "the check value of CRC-32C")
	_, err = Identify(iotest.ErrReader(io.ErrClosedPipe))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(version1))
	f.Add([]byte(version2))
	f.Add((&Schedule{Header: sample().Header}).Bytes())
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := Read(bytes.NewReader(text))
		if err != nil || len(s.AppendTo(nil)) >= MaxLine { // quoting can lengthen a name
			return
		}
		again, err := Read(bytes.NewReader(s.Bytes()))
		require.NoError(t, err)
		require.Equal(t, s, again)
	})
}
