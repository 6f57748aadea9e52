package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// diagnosis runs spindle doctor, which has to find a problem.
func (u *user) diagnosis(env ...string) string {
	u.Helper()
	cmd := u.command("spindle", "doctor")
	cmd.Env = append(cmd.Env, env...)
	o := u.start(cmd)()
	require.Equal(u, 1, o.status, o.stdout+o.stderr)
	return o.stdout
}

func TestDoctorChecksTheSetUp(t *testing.T) {
	u := regular(t)
	assert.Regexp(t, `ok +test program +links and runs\n\nSpindle is ready`, u.must("spindle", "doctor"))
	assert.Regexp(t, `PROBLEM +cache .*set SPINDLE_CACHE`, u.diagnosis(toolchain.CacheVariable+"=/dev/null/cache"))

	bare := u.diagnosis("PATH="+t.TempDir(), ghc.PathVariable+"=")
	for _, want := range []string{`PROBLEM +ghc .*install GHC`, `PROBLEM +C compiler .*install gcc`, `PROBLEM +ld .*binutils`, `note +cabal`} {
		assert.Regexp(t, want, bare)
	}

	u.write("ghc-without-gmp", fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --info ] || set -- \"$@\" -lno-gmp\nexec '%s' \"$@\"\n", u.tc.GHC.Path))
	assert.Regexp(t, `(?s)PROBLEM +test program +does not link.*no-gmp`, u.diagnosis(ghc.PathVariable+"="+u.path("ghc-without-gmp")))
}

// The GHC here has the real headers with some changes, and tiny libraries.
func TestDoctorSaysWhatAnUnknownGHCNeeds(t *testing.T) {
	u := newcomer(t)
	u.dir = t.TempDir()
	library := func(name, source, more string) {
		u.write(name+".c", source)
		u.must(u.tc.GHC.CC, "-c", name+".c")
		u.must("ar", "rc", "libHS"+name+".a", name+".o")
		u.write("db/"+name+".conf", fmt.Sprintf("name: %s\nhs-libraries: HS%[1]s\nlibrary-dirs: %q\n%s", name, u.dir, more))
	}
	includes := fmt.Sprintf("include-dirs: %q", u.path("include"))
	for _, dir := range u.tc.GHC.IncludeDirs {
		includes += fmt.Sprintf(" %q", dir)
	}
	library("rts", `extern char base_Elsewhere_runIO_closure;
		char stg_novelzh, stg_unusedzh, stg_newMVarzh, *import = &base_Elsewhere_runIO_closure;`, includes+"\n")
	library("base", `extern char stg_novelzh, stg_newMVarzh, from_libc;
		char base_GHCziPtr_Ptr_con_info, *uses[] = {&stg_novelzh, &stg_newMVarzh, &from_libc};`, "")
	u.write("include/Rts.h", `#define major_gcs renamed
#include_next "Rts.h"
#undef major_gcs
#undef MAX_CHARLIKE
#define MAX_CHARLIKE 511
`)
	version := strings.TrimSuffix(u.tc.GHC.Version, filepath.Ext(u.tc.GHC.Version)) + ".99"
	u.write("ghc", fmt.Sprintf(`#!/bin/sh
'%s' "$@" | sed -e '/"Project version"/s/[0-9.]\+/%s/' -e '/"Global Package DB"/s|,"/.*"|,"%s"|'
`, u.tc.GHC.Path, version, u.path("db")))

	report := u.diagnosis(ghc.PathVariable + "=./ghc")
	for _, want := range []string{
		"What GHC " + version + " needs, compared with Spindle for GHC " + u.tc.GHC.Version,
		"Spindle lacks: 1\n  stg_novelzh (base)\n",
		"  base_GHCziTopHandler_runIO_closure (its runtime imports base_Elsewhere_runIO_closure)\n",
		"headers: 1\n  internal/rts/stats/probe/layout.c",
		"major_gcs",
		"differ: 1\n  abi.MaxSmallChar is 511, not 255\n",
	} {
		assert.Contains(t, report, want)
	}
	assert.NotContains(t, report, "base_GHCziPtr_Ptr_con_info")

	require.NoError(t, os.Remove(u.path("libHSrts.a")))
	report = u.diagnosis(ghc.PathVariable + "=./ghc")
	assert.Contains(t, report, "there is no libHSrts")
	assert.Contains(t, report, "abi.MaxSmallChar")
}
