package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// stopped is the cause of a build that a signal ended.
type stopped struct{ signal syscall.Signal }

func (s stopped) Error() string { return s.signal.String() }

// cancelOnSignal returns a context that ends when the user asks to stop, so
// that a build can end its children and clean up. A second signal kills.
func cancelOnSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		// What nohup ignores must still be ignored by the program we exec.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		s := <-signals
		signal.Stop(signals)
		cancel(stopped{s.(syscall.Signal)})
	}()
	return ctx
}
