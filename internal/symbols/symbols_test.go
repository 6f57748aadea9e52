package symbols

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhereSaysOnlyWhatTheTableTells(t *testing.T) {
	var table Table
	for i, name := range []string{"Main_zdwbuyzq_info", "Main_z3bbU_info", "base_GHCziMVar_takeMVar1_info", "stg_Foo_bar_info"} {
		s := parse(name)
		s.Start, s.Size = uint64(100*(i+1)), 50
		table.symbols = append(table.symbols, s)
	}
	where := func(code ...uint64) string {
		place, _ := table.Where(code)
		return place
	}
	for address, want := range map[uint64]string{
		99: "", 100: "Main.buy'", 150: "module Main", 249: "Main.λ", 250: "", 310: "GHC.MVar.takeMVar1", 410: "", 999: "",
	} {
		require.Equal(t, want, where(address), address)
	}
	require.Equal(t, "Main.buy'", where(410, 310, 110, 210))

	table.lines = lines{{90, Line{"Main.hs", 3}}, {105, Line{"Main.hs", 4}}, {250, Line{}}}
	require.Equal(t, "Main.buy' at Main.hs:4", where(310, 110))
	require.Equal(t, "Main.hs:3", where(310, 95))
	require.Equal(t, "GHC.MVar.takeMVar1", where(310))
}
