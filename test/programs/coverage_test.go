package programs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// loadCovered returns the coverage program, and a script that defines report for it.
func loadCovered(t *testing.T) (p *program.Program, prelude string) {
	p = load(t, "coverage", "covered")
	b, err := builder()
	require.NoError(t, err)
	second, err := os.ReadFile(filepath.Join(p.Dir, "Parity.hs"))
	require.NoError(t, err)
	mix := filepath.Join(b.Dir, p.Name, "objects", "mix")
	// The builder knows only of the main module, and of the flags.
	p.GHCFlags = append(p.GHCFlags, "-hpcdir", mix, "-DPARITY="+toolchain.Digest(string(second)))
	if b.Toolchain.Dialect.Has(dialect.ReadTixFlag) {
		prelude = "export GHCRTS=--read-tix-file=yes; " // or stock warns that it may stop doing so
	}
	return p, prelude + `unset HPCTIXFILE HPCTIXDIR; report() { hpc report --hpcdir="$(realpath --relative-to=. '` + mix + `')" "$@"; }; `
}

// damaged is a script that edits the file with sed between two runs.
func damaged(edit string) string {
	return `"$0" even; sed -i '` + edit + `' covered.tix; "$0" odd; echo $?; cat covered.tix`
}

func TestCoverageAgreesWithStock(t *testing.T) {
	t.Parallel()
	p, prelude := loadCovered(t)
	for _, scene := range []struct{ name, script, shows string }{
		{"one-run", `"$0" even; ls -A; cat covered.tix`, `TixModule "Parity"`},
		{"accumulates", `"$0" even; "$0" odd; "$0" odd; cat covered.tix; report covered.tix Parity`, "100% expressions used"},
		{"exit-status", `"$0" exit; echo $?; cat covered.tix`, "TixModule"},
		{"exception", `"$0" throw; echo $?; cat covered.tix`, "TixModule"},
		{"reflect", `"$0" even; "$0" reflect; cat covered.tix`, `"Parity"`},
		{"file", `export HPCTIXFILE=other HPCTIXDIR=unused; "$0" even; "$0" odd; ls -A; cat other`, "TixModule"},
		{"folder", `export HPCTIXDIR=counts; sh -c 'echo $$ >pid; exec "$0" even' "$0"; cat "counts/covered-$(cat pid).tix"`, "TixModule"},
		{"link", `"$0" even; mv covered.tix real; chmod 640 real; ln -s real covered.tix; "$0" odd; stat -c '%F %a' *; cat real`, "symbolic link"},
		// cat ends when the last child has.
		{"fork", `"$0" fork | cat; ls -A; cat covered.tix; report covered.tix Parity`, "expressions used"},
		{"fork-folder", `HPCTIXDIR=counts "$0" fork | cat; ls -A counts | wc -l; cat counts/*`, "TixModule"},
		{"other-hash", damaged(`s/"Parity" [0-9]*/"Parity" 1/`), "module mismatch"},
		{"other-module", damaged(`s/"Parity"/"Gone"/`), "TixModule"},
		{"spaces", damaged(`s/,/ , /g`), "TixModule"},
		{"truncated", damaged(`s/\]\]$//`), "parse error"},
		{"long-list", damaged(`s/\]\]$/,1]]/`), "parse error"},
		{"letters", damaged(`s/\[[0-9]/[x/`), "parse error"},
		{"empty", damaged(`d`), "parse error"},
		{"garbage", damaged(`s/.*/hello/`), "parse error"},
	} {
		for _, threaded := range []bool{false, true} {
			way := program.Way{Runtime: runtimeUnderTest(), Threaded: threaded}
			t.Run(scene.name+"/"+way.String(), func(t *testing.T) {
				t.Parallel()
				want := run(t, "sh", "-c", prelude+scene.script, build(t, p, program.Way{Runtime: program.Stock, Threaded: threaded}))
				got := run(t, "sh", "-c", prelude+scene.script, build(t, p, way))
				assert.Equal(t, want, got)
				assert.Contains(t, got.stdout+got.stderr, scene.shows)
			})
		}
	}
}

func TestCoverageProtectsItsFile(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	p, prelude := loadCovered(t)
	t.Run("concurrent-runs", func(t *testing.T) {
		o := runScript(t, p, true, prelude+`for i in 1 2 3 4; do (for j in $(seq 20); do "$0" even; done >/dev/null) & done; wait
			ls -A; report covered.tix >/dev/null`)
		assert.Equal(t, outcome{stdout: "covered.tix\n"}, o)
	})
	for name, edit := range map[string]string{
		"inconsistent number of tick boxes":  `s/\("Parity" [0-9]*\) [0-9]* \[[0-9,]*/\1 1 [1/`,
		"parse error when reading .tix file": `s/,[0-9]*\]\]$/]]/`,
	} {
		t.Run(name, func(t *testing.T) {
			o := runScript(t, p, false, prelude+damaged(edit))
			assert.Contains(t, o.stdout, "even\n1\n")
			assert.Contains(t, o.stderr, "Hpc failure: "+name)
		})
	}
	t.Run("flags", func(t *testing.T) {
		o := runScript(t, p, false, `"$0" even +RTS --write-tix-file=no; ls; "$0" even; cp covered.tix once
			"$0" even +RTS --read-tix-file=no; cmp once covered.tix && "$0" even && ! cmp -s once covered.tix`)
		assert.Equal(t, outcome{stdout: "even\neven\neven\neven\n"}, o)
	})
	t.Run("missing-folder", func(t *testing.T) {
		o := runScript(t, p, false, `HPCTIXFILE=missing/file "$0" even`)
		assert.Zero(t, o.status)
		assert.Contains(t, o.stderr, "cannot write the coverage file missing/file: no such file or directory")
	})
}
