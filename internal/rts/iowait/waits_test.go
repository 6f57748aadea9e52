package iowait

import (
	"errors"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type outcomes struct {
	*Waits
	ready, failed []uint32
}

func (o *outcomes) Ready(ticket uint32) { o.ready = append(o.ready, ticket) }

func (o *outcomes) Fail(ticket uint32) {
	o.failed = append(o.failed, ticket)
	o.Cancel(ticket)
}

func TestWaitsEndOnceEach(t *testing.T) {
	var pipe [2]int
	require.NoError(t, syscall.Pipe(pipe[:]))
	o := &outcomes{Waits: &Waits{Watching: new(uint32)}}
	t.Cleanup(o.AfterFork)
	o.Await(o, 1, int32(pipe[0]), Reading)
	o.Await(o, 2, int32(pipe[0]), Reading)
	o.Await(o, 3, int32(pipe[1]), Writing)
	o.Sleep(4, 10)
	o.Sleep(5, 20)
	o.Poll(o, 10)
	assert.Equal(t, []uint32{4, 3}, o.ready)

	o.Cancel(1)
	o.Cancel(5)
	_, err := syscall.Write(pipe[1], []byte{0})
	require.NoError(t, err)
	o.Poll(o, 30)
	assert.Equal(t, []uint32{4, 3, 2}, o.ready)

	o.Await(o, 6, int32(pipe[0]), Reading)
	require.NoError(t, errors.Join(syscall.Close(pipe[0]), syscall.Close(pipe[1])))
	o.Closed(int32(pipe[0]))
	o.Await(o, 7, int32(pipe[1]), Writing)
	o.Poll(o, 30)
	assert.Equal(t, []uint32{7, 6}, o.failed)
	assert.Zero(t, o.Len())
	assert.Zero(t, *o.Watching)
}
