package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

func TestASupportedGHCNeedsNoWork(t *testing.T) {
	tc, err := toolchain.Find()
	require.NoError(t, err)
	dir, err := tc.LinkDir(t.Context())
	require.NoError(t, err)
	installed, err := readLibraries(t.Context(), tc.GHC)
	require.NoError(t, err)
	require.True(t, installed.stock.defined["stg_upd_frame_info"] && installed.packages["base"].undefined["stg_upd_frame_info"])

	assert.Empty(t, installed.gone(tc.Dialect))
	lacking, err := installed.lacking(dir)
	require.NoError(t, err)
	assert.Empty(t, lacking)
}

func TestSuccessor(t *testing.T) {
	l := libraries{
		stock:    symbols{undefined: set{"malloc": true, "new_Imported_Ptr_con_info": true}},
		packages: map[string]symbols{"new": {defined: set{"new_Another_Ptr_con_info": true, "new_Only_Snapshot_con_info": true}}},
	}
	assert.Contains(t, l.successor("old_M_Ptr_con_info"), "new_Imported_")
	assert.Contains(t, l.successor("old_M_Snapshot_con_info"), "new_Only_")
	assert.Empty(t, l.successor("old_M_FunPtr_con_info"))
}

func TestDamagedArchivesAreErrors(t *testing.T) {
	for _, text := range []string{"", "text", "!<arch>\nshort", "!<arch>\n" + strings.Repeat("x", 60), "!<arch>\n" + fmt.Sprintf("%48s%-12d\x7fELF", "", 4)} {
		path := filepath.Join(t.TempDir(), "lib.a")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
		_, err := readSymbols(path)
		assert.ErrorContains(t, err, path, "%q", text)
	}
}
