package abi_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func TestPatternBitmap(t *testing.T) {
	for pattern, want := range map[string]struct{ words, plain abi.Addr }{
		"": {0, 0}, "v": {0, 0}, "p": {1, 0}, "npd": {3, 0b101}, "pxp": {4, 0b0110}, "z": {8, 0xff},
	} {
		assert.Equal(t, want.plain<<abi.BitmapShift|want.words, abi.PatternBitmap(pattern), pattern)
	}
}

func TestSizeAndSlots(t *testing.T) {
	w := rtstest.New(t)
	a, b, function := w.Con(1), w.Con(2), w.Function("pnpp", 0)
	for name, c := range map[string]struct {
		allocate func() abi.Closure
		slots    []abi.Closure
	}{
		"constructor": {func() abi.Closure { return w.Con(0, a, b).Untag() }, []abi.Closure{a, b}},
		"thunk":       {func() abi.Closure { return w.Thunk(0, b) }, []abi.Closure{b}},
		"selector":    {func() abi.Closure { return w.Selector(3, a) }, []abi.Closure{a}},
		"PAP":         {func() abi.Closure { return w.PAP(function, a, 99, b) }, []abi.Closure{function, a, b}},
		"bytes":       {func() abi.Closure { return w.Bytes(make([]byte, 13)) }, nil},
		"small array": {func() abi.Closure { return w.Array(true, 2, a) }, []abi.Closure{a, a}},
		"array":       {func() abi.Closure { return w.Array(false, 129, a) }, slices.Repeat([]abi.Closure{a}, 129)},
	} {
		before := w.NurseryUsed()
		object := c.allocate()
		assert.Equal(t, w.NurseryUsed()-before, object.Size(object.Info()), name)
		var slots []abi.Closure
		object.EachSlot(func(slot abi.Addr) { slots = append(slots, slot.Closure()) }, nil)
		assert.Equal(t, c.slots, slots, name)
	}
}

func TestSlotsOfAStack(t *testing.T) {
	w := rtstest.New(t)
	a, b, function, caf := w.Con(1), w.Con(2), w.Function("np", 0), w.CAF(0)
	owner := w.Thread()
	w.Push(owner, w.Info(rtstest.Table{Type: abi.RetSmall, Layout: abi.PatternBitmap("npn"), SRT: caf}), 98, b, 99)
	w.Push(owner, w.Info(rtstest.Table{Type: abi.RetFun}), 2, function, 97, a)
	var slots, tables []abi.Closure
	owner.Stack.Closure().EachSlot(
		func(slot abi.Addr) { slots = append(slots, slot.Closure()) },
		func(srt abi.Closure) { tables = append(tables, srt) })
	assert.Equal(t, []abi.Closure{function, a, b}, slots)
	assert.Equal(t, []abi.Closure{caf}, tables)
}

func TestFollowStopsAtAThunkUnderEvaluation(t *testing.T) {
	w := rtstest.New(t)
	w.TSO = w.Thread()
	caf, value := w.CAF(0), w.Con(1)
	assert.Equal(t, caf, caf.Follow())
	hole := w.EnterCAF(caf)
	assert.Equal(t, hole, caf.Follow())
	w.Update(w.TSO, hole, value)
	assert.Equal(t, value, caf.Follow())
}
