package iowait

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/gate"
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

func pipe(t *testing.T) (from, to int32) {
	var ends [2]int
	require.NoError(t, syscall.Pipe(ends[:]))
	t.Cleanup(func() { _, _ = syscall.Close(ends[0]), syscall.Close(ends[1]) })
	return int32(ends[0]), int32(ends[1])
}

func fill(t *testing.T, fd int32) {
	_, err := syscall.Write(int(fd), []byte{0})
	require.NoError(t, err)
}

// changed does what native/libc/files.c does.
func (o *outcomes) changed(fd int32) {
	if o.Changes.Wanted != 0 {
		o.Changes.Files[o.Changes.Count] = fd + 1
		o.Changes.Count++
	}
}

func withPollAndEpoll(t *testing.T, test func(*testing.T, *outcomes)) {
	for name, idle := range map[string]int{"poll": 0, "epoll": mostPolled + 1} {
		t.Run(name, func(t *testing.T) {
			o := &outcomes{Waits: &Waits{Changes: new(gate.Changes)}}
			t.Cleanup(o.AfterFork)
			for i := range idle {
				from, _ := pipe(t)
				o.Await(o, uint32(100+i), from, Reading)
			}
			require.Equal(t, idle > 0, o.epoll.inUse)
			test(t, o)
			assert.Equal(t, idle, o.Len())
		})
	}
}

func TestWaitsEndOnceEach(t *testing.T) {
	withPollAndEpoll(t, func(t *testing.T, o *outcomes) {
		from, to := pipe(t)
		o.Await(o, 1, from, Reading)
		o.Await(o, 2, from, Reading)
		o.Await(o, 3, to, Writing)
		o.Sleep(4, 10)
		o.Sleep(5, 20)
		o.Poll(o, 10)
		assert.Equal(t, []uint32{4, 3}, o.ready)

		o.Cancel(1)
		o.Cancel(5)
		fill(t, to)
		o.Poll(o, 30)
		assert.Equal(t, []uint32{4, 3, 2}, o.ready)
	})
}

func TestWaitsForWhatIsNotOpenFail(t *testing.T) {
	withPollAndEpoll(t, func(t *testing.T, o *outcomes) {
		from, _ := pipe(t)
		o.Await(o, 1, from, Reading)
		require.NoError(t, syscall.Close(int(from)))
		o.changed(from)
		o.Await(o, 2, -1, Writing)
		o.Await(o, 3, 1<<30, Writing)
		o.Poll(o, 0)
		assert.ElementsMatch(t, []uint32{1, 2, 3}, o.failed)
	})
}

func TestWaitFollowsTheNumber(t *testing.T) {
	withPollAndEpoll(t, func(t *testing.T, o *outcomes) {
		awaited, toOld := pipe(t)
		replacement, toNew := pipe(t)
		kept, err := syscall.Dup(int(awaited))
		require.NoError(t, err)
		defer func() { _ = syscall.Close(kept) }()
		o.Await(o, 1, awaited, Reading)
		require.NoError(t, syscall.Dup2(int(replacement), int(awaited)))
		o.changed(awaited)
		fill(t, toOld)
		o.Poll(o, 0)
		assert.Empty(t, o.ready)
		fill(t, toNew)
		o.Poll(o, 0)
		assert.Equal(t, []uint32{1}, o.ready)
	})
}

func TestWaitsOutliveTheEpollInstance(t *testing.T) {
	withPollAndEpoll(t, func(t *testing.T, o *outcomes) {
		from, to := pipe(t)
		o.Await(o, 1, from, Reading)
		if o.epoll.inUse {
			require.NoError(t, o.epoll.file.Close())
		}
		fill(t, to)
		o.Poll(o, 0)
		o.Poll(o, 0)
		assert.Equal(t, []uint32{1}, o.ready)
	})
}
