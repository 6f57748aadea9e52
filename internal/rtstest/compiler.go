package rtstest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/rts/has"
)

// GHC returns the compiler in use, for a test that compares with its runtime. It skips the
// test if that was compiled for another series, as it may be by plain go test.
func GHC(t *testing.T) string {
	c, err := ghc.Find()
	require.NoError(t, err)
	d, _ := dialect.For(c.Version)
	if d.Series != has.Series {
		t.Skipf("compiled for GHC %s; use scripts/test", has.Series)
	}
	return c.Path
}
