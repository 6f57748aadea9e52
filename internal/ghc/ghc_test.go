package ghc

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseInfo(t *testing.T) {
	info := parseInfo(` [("Project version","9.0.2")
 ,("flags","")
 ,("LibDir","/opt/caf\233\&1 \"x\"\\y/\56515\56489")
 ]`)
	assert.Equal(t, map[string]string{
		"Project version": "9.0.2",
		"flags":           "",
		"LibDir":          `/opt/café1 "x"\y/é`,
	}, info)
}

func TestParsePackage(t *testing.T) {
	p := parsePackage(`name:   base
description:
    name: not a field

library-dirs:
    "/with space/lib" ${pkgroot}/base
hs-libraries: HSbase-4, Cffi
`, "/root")
	assert.Equal(t, &Package{
		Name:        "base",
		Libraries:   []string{"HSbase-4", "Cffi"},
		LibraryDirs: []string{"/with space/lib", "/root/base"},
	}, p)
}

func TestFindInstalledCompiler(t *testing.T) {
	c, err := Find()
	require.NoError(t, err)
	require.NotEmpty(t, c.IncludeDirs)
	assert.FileExists(t, filepath.Join(c.IncludeDirs[0], "Rts.h"))

	archives, err := c.PackageArchives("", "base", "ghc-prim")
	require.NoError(t, err)
	require.Len(t, archives, 2)
	assert.Regexp(t, `/libHSbase-[0-9][^/]*\.a$`, archives[0])

	_, err = c.PackageArchives("", "bas")
	assert.ErrorContains(t, err, "the package bas is not in")
}

func TestFindSaysWhatToDo(t *testing.T) {
	t.Setenv(PathVariable, "/no/such/ghc")
	_, err := Find()
	assert.ErrorContains(t, err, "set it to the path of ghc")

	t.Setenv(PathVariable, "true")
	_, err = Find()
	assert.ErrorContains(t, err, "does not answer --info as GHC does")

	t.Setenv(PathVariable, "")
	t.Setenv("PATH", t.TempDir())
	_, err = Find()
	assert.ErrorContains(t, err, "install GHC")
}
