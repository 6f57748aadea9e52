package flags

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/stats"
)

func TestLoadAfterStoreChangesNothing(t *testing.T) {
	for _, args := range []string{"", "+RTS -A10000 -M100000g -K1001 -F1.1 -I0 -Iw2 -H -s -Mgrace=5000"} {
		p := program(args)
		p.PhysicalMemory = 512 * gib
		o := accepted(t, p)
		before := *o
		c := make([]byte, RtsFlagsSize)
		o.Store(c)
		assert.Zero(t, testing.AllocsPerRun(1, func() { o.Load(c) }))
		assert.Equal(t, before, *o)
	}
}

func TestHookSetsDefaultsThatOptionsOverride(t *testing.T) {
	p := program("+RTS -K2m")
	o := Defaults(p)
	c := make(cStruct, RtsFlagsSize)
	o.Store(c)

	c.putInt(gcGiveStats, int(stats.Collect))
	c.putInt(gcNursery, 8*mib/blockSize)
	c.putInt(gcMaxStack, 512*mib/wordSize)
	c.putBool(gcIdle, false)

	o.Load(c)
	assert.EqualValues(t, 512*mib, o.MaxStack)
	require.Nil(t, o.Apply(p))
	assert.EqualValues(t, 2*mib, o.MaxStack)
	assert.EqualValues(t, 8*mib, o.Nursery)
	assert.True(t, o.NurserySet)
	assert.False(t, o.OldFactorSet)
	assert.False(t, o.IdleGC)
	assert.Equal(t, stats.Collect, o.Stats)
}
