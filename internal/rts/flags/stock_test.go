package flags

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// supportEverything lets a test see what a flag will do once its feature exists.
func supportEverything(t *testing.T) {
	for _, s := range table {
		for i := range s.flags {
			if f := &s.flags[i]; f.status == notYet {
				f.status = acts
				t.Cleanup(func() { f.status = notYet })
			}
		}
	}
}

// TestAgainstStock gives the same options to Parse and to the stock runtime.
// Both must refuse them, or both must leave the same bytes in RtsFlags.
func TestAgainstStock(t *testing.T) {
	supportEverything(t)
	compiler := rtstest.GHC(t)

	// Commas separate the options of one run.
	cases := strings.Fields(`, -A8k -A10000 -A1.5m -A1e6 -A4096w -A15m -A16m -A32M -A64m,-n1m -AL8k -n2m
		-K -K0 -K8 -K1k -K1g -k2k -ki2k -kc2k -kb16k -M512k -M1G -M1m,-A2m -M1m,-H2m -Mgrace=5000
		-H -H32m -O2m -F -F1.1 -G1 -G4 -m1.5 -c -c50 -w -Z -B -xq1m -xb0x5000000000
		-I -I0 -I1 -I0.001 -I0,-I2 -Iw5 -Iw5,-Iw -C -C0 -C0.001 -C0.015 -C1 -V -V0,-C1 -V0.001 -V0.05
		-V1,-C0,-i0,-I0 -i -i0 -i0.001 -i1 -T -t -s -S -sstderr -s,-T -t,--machine-readable
		-N -N1 -N3 -maxN1 -maxN999 -qg -qg1 -qg,-qg0 -g1 -qb -qb0 -A32m,-qb1 -qn2 -qa -qm -qi3 -qw -e -e10
		-xn --nonmoving-gc -xn,--copying-gc -xp -xm -xm20000000 --long-gc-sync=0.5 --internal-counters
		--install-signal-handlers=no --install-seh-handlers=no --generate-stack-traces=no
		--generate-crash-dumps --disable-delayed-os-memory-return --io-manager=native
		-h -hT -DS -DSs -Dg -Diw -DGnb -DZtp -Dlam -Dzc -DrC -l -la -l-a -l-au -l-sg -lnft -ln,-l-a -v-a -DS,-l
		-A -A1 -A8191 -A-1m -A1mb -AL4k -n0 -K4g -k -ki1 -kc1k -kb20k -M -M1 -Mgrace=1 -H0 -O0 -F-1 -G -G0
		-m -m101 -wx -Zx -Tx -Cx -N0 -N-1 -Nx -maxN -maxN0 -q -qx -qn -qn0 -e0 -g2 -x -xz -xb -xq1 -xm90000000
		-Dx -o -ol -hz --install-signal-handlers --io-manager=x --no-such-flag -a - word`)

	for _, optional := range []struct {
		has   bool
		cases string
	}{
		{has.MemoryDecay, "-Fd0 -Fd2.5 --eventlog-flush-interval=2"}, {has.CensusControl, "-hT,--no-automatic-heap-samples"},
		{has.DenseAllocators, "--nonmoving-dense-allocator-count=8"}, {has.AddressSpaceFlag, "-xr4g -xr1"},
		{has.TimeSampleFlag, "--no-automatic-time-samples"}, {has.Eras, "-he --automatic-era-increment"},
		{has.WriteTixFlag, "--write-tix-file=no --write-tix-file=yes"}, {has.ReadTixFlag, "--read-tix-file=no --read-tix-file=yes"},
		{has.NamedIOManagers, "--io-manager=auto --io-manager=mio --io-manager=select -Do"},
	} {
		if optional.has {
			cases = append(cases, strings.Fields(optional.cases)...)
		}
	}

	var machine syscall.Sysinfo_t
	require.NoError(t, syscall.Sysinfo(&machine))

	for way, threaded := range map[string]bool{"vanilla": false, "threaded": true} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			exe := buildStock(t, compiler, threaded)
			for _, c := range cases {
				args := append([]string{exe, "+RTS"}, strings.FieldsFunc(c, func(r rune) bool { return r == ',' })...)
				stock := exec.Command(exe, args[1:]...)
				stock.Dir, stock.Env = filepath.Dir(exe), []string{}
				want, err := stock.Output()

				o, exit := Parse(Program{
					Args: args, Allowed: All, Threaded: threaded,
					Processors: runtime.NumCPU(), PhysicalMemory: machine.Totalram * uint64(machine.Unit),
				})
				if assert.Equal(t, err == nil, exit == nil, "accepting %s: stock: %v; ours: %v", c, err, exit) && exit == nil {
					got := make([]byte, RtsFlagsSize)
					o.Store(got)
					for at := range got {
						assert.Equal(t, want[at], got[at], "byte %d after %s", at, c)
					}
				}
			}
		})
	}
}

func buildStock(t *testing.T, compiler string, threaded bool) string {
	source, err := os.ReadFile("testdata/dump.c")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "dump.c"), source, 0o644))

	// The debug way knows the most flags.
	ghc := exec.Command(compiler, "-debug", "-no-hs-main", "dump.c", "-o", "dump")
	if threaded {
		ghc.Args = append(ghc.Args, "-threaded")
	}
	ghc.Dir = dir
	out, err := ghc.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "dump")
}
