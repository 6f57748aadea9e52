package symbols

import (
	"debug/elf"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhereSaysOnlyWhatTheTableTells(t *testing.T) {
	table := Table{names: []byte{0}}
	for i, name := range []string{"Main_zdwbuyzq_info", "Main_z3bbU_info", "stmzm2_GHCziMVar_takeMVar1_info", "stg_Foo_bar_info"} {
		table.entries = append(table.entries, elf.Sym64{Name: uint32(len(table.names)), Shndx: 1, Value: uint64(100 * (i + 1)), Size: 50})
		table.names = append(append(table.names, name...), 0)
	}
	table.index()
	where := func(code ...uint64) string {
		place, _ := table.Where(code)
		return place
	}
	for address, want := range map[uint64]string{
		99: "Main near buy'", 100: "Main.buy'", 150: "Main near λ", 249: "Main.λ", 310: "GHC.MVar.takeMVar1", 360: "", 410: "", 999: "",
	} {
		require.Equal(t, want, where(address), address)
	}
	require.Equal(t, "Main.buy'", where(410, 310, 110, 210))

	file := new("Main.hs")
	table.lines = lines{{90, file, 3}, {105, file, 4}, {250, nil, 0}}
	require.Equal(t, "Main.buy' at Main.hs:4", where(310, 110))
	require.Equal(t, "Main.hs:3", where(310, 95))
	require.Equal(t, "GHC.MVar.takeMVar1", where(310))
}

func TestNamesAreDecoded(t *testing.T) {
	for symbol, want := range map[string]string{
		"containerszm0zi6_DataziMapziInternal_Bin_con_info": "Data.Map.Internal.Bin",
		"Main_zdszdwgo_r3Hp_info":                           "Main.go",
		"ZCMain_main_closure":                               "Main.main",
		"stmzm2_GHCziBase_zpzp_info":                        "GHC.Base.++",
		"ghczuwrapperZC0ZCbaseZCSystemZCmyzuread":           "my_read",
		"sqlite3_table_info":                                "sqlite3_table_info",
		"info":                                              "info",
	} {
		require.Equal(t, want, parse(symbol).String())
	}
}

func TestProcessKnowsItsOwnCode(t *testing.T) {
	var p Process
	p.Refresh()
	code := uint64(reflect.ValueOf(parse).Pointer())
	require.True(t, p.IsCode(code, code+8))
	require.False(t, p.IsCode(uint64(reflect.ValueOf(&p).Pointer()), 1<<60))
	require.LessOrEqual(t, testing.AllocsPerRun(10, p.Refresh), 1.0, "only the name of the file that it opens")
}
