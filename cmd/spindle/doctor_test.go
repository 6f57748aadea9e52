package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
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
	assert.Regexp(t, `ok +self-test +passes\n\nSpindle is ready`, u.must("spindle", "doctor"))
	assert.Regexp(t, `PROBLEM +cache .*set SPINDLE_CACHE`, u.diagnosis(toolchain.CacheVariable+"=/dev/null/cache"))

	bare := u.diagnosis("PATH="+t.TempDir(), ghc.PathVariable+"=")
	for _, want := range []string{`PROBLEM +ghc .*install GHC`, `PROBLEM +C compiler .*install gcc`, `PROBLEM +ld .*binutils`, `note +cabal`} {
		assert.Regexp(t, want, bare)
	}

	u.write("ghc-without-gmp", fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --info ] || set -- \"$@\" -lno-gmp\nexec '%s' \"$@\"\n", u.tc.GHC.Path))
	assert.Regexp(t, `(?s)PROBLEM +self-test .*no-gmp`, u.diagnosis(ghc.PathVariable+"="+u.path("ghc-without-gmp")))
}

func TestSelfTestPassesOnTheSharedRuntime(t *testing.T) {
	tc := sharing(t).tc.For(rtsbuild.Dynamic)
	dir, err := tc.LinkDir(t.Context())
	require.NoError(t, err)
	assert.NoError(t, tc.SelfTest(t.Context(), dir))
}

// The GHC here claims the next series. It has tiny libraries, and at first a changed header.
func TestDoctorSaysWhatAnUnknownGHCNeeds(t *testing.T) {
	u := newcomer(t)
	u.dir = t.TempDir()
	library := func(name, source string) {
		u.write(name+".c", source)
		u.must(u.tc.GHC.CC, "-c", name+".c")
		u.must("ar", "rc", "lib"+name+".a", name+".o")
	}
	register := func(name, libraries, more string) {
		u.write("db/"+name+".conf", fmt.Sprintf("name: %s\nhs-libraries: %s\nlibrary-dirs: %q\n%s\n", name, libraries, u.dir, more))
	}
	includes := fmt.Sprintf("include-dirs: %q", u.path("include"))
	for _, dir := range u.tc.GHC.IncludeDirs {
		includes += fmt.Sprintf(" %q", dir)
	}
	library("HSrts", "char stg_novelzh, stg_unusedzh, stg_newMVarzh;")
	library("Cffi", "char ffi_prep_cif;")
	register("rts", "HSrts Cffi", includes)
	imports := u.tc.Dialect.Imports()
	moved := imports["runIO_closure"]
	imports["runIO_closure"] = "base_Elsewhere_runIO_closure"
	library("HSbase", `extern char stg_novelzh, stg_newMVarzh, ffi_prep_cif, from_libc;
		char *uses[] = {&stg_novelzh, &stg_newMVarzh, &ffi_prep_cif, &from_libc}, `+strings.Join(slices.Collect(maps.Values(imports)), ", ")+";")
	register("base", "HSbase", "")
	for _, name := range u.tc.Dialect.Packages[1:] {
		register(name, "", "")
	}
	u.write("include/Rts.h", "#define major_gcs renamed\n#include_next \"Rts.h\"\n#undef major_gcs\n")

	// An odd series is as near to the one below as to the one above, and takes the newer.
	var minor int
	_, err := fmt.Sscanf(u.tc.Dialect.Series, "9.%d", &minor)
	require.NoError(t, err)
	version := fmt.Sprintf("9.%d.1", max(minor-1, 1))
	u.write("ghc", fmt.Sprintf(`#!/bin/sh
[ "$1" = --info ] || exec '%s' "$@"
'%[1]s' --info | sed -e '/"Project version"/s/[0-9.]\+/%s/' -e '/"Global Package DB"/s|,"/.*"|,"%s"|'
`, u.tc.GHC.Path, version, u.path("db")))

	report := u.diagnosis(ghc.PathVariable + "=./ghc")
	assert.Contains(t, report, "Trying GHC "+version+" with the dialect of "+u.tc.Dialect.Series)
	assert.Contains(t, report, "libraries lack:\n  "+moved+" (perhaps now base_Elsewhere_runIO_closure)\n\n")
	assert.Regexp(t, `does not build:\n  .*stats/probe/layout.c.*major_gcs`, report)

	require.NoError(t, os.Remove(u.path("include/Rts.h")))
	report = u.diagnosis(ghc.PathVariable + "=./ghc")
	assert.Contains(t, report, "Spindle lacks:\n  stg_novelzh (base)\n\n")
	assert.NotContains(t, report, "does not build")
}
