package main

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/eventlog"
)

var traceMegabytes = flag.Int64("trace-mb", 500, "size of BenchmarkTrace's eventlog")

// BenchmarkTrace runs each tool as a process, and reports CPU time and peak memory,
// which other work on the machine disturbs less than it does the clock.
func BenchmarkTrace(b *testing.B) {
	log := filepath.Join(b.TempDir(), "busy.eventlog")
	writeBusyEventlog(b, log, *traceMegabytes*1e6)
	self, err := os.Executable()
	require.NoError(b, err)
	for _, tool := range []struct{ name, path, verb string }{{"spindle", self, "trace"}, {"ghc-events", "ghc-events", "show"}} {
		b.Run(tool.name, func(b *testing.B) {
			if _, err := exec.LookPath(tool.path); err != nil {
				b.Skip(err)
			}
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), tool.path, tool.verb, log)
				cmd.Args[0], cmd.Stderr = tool.name, os.Stderr
				require.NoError(b, cmd.Run())
				state := cmd.ProcessState
				b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
		})
	}
}

// writeBusyEventlog imitates 8 capabilities that switch among 10,000 threads, in
// blocks of GHC's size.
func writeBusyEventlog(b *testing.B, path string, size int64) {
	file, err := os.Create(path)
	require.NoError(b, err)
	write := func(bytes []byte) {
		_, err := file.Write(bytes)
		require.NoError(b, err)
	}
	write(eventlog.AppendHeader(nil, eventlog.Written))
	r := rand.New(rand.NewPCG(1, 1))
	blocks := make([]eventlog.Block, 8)
	statuses := []uint16{eventlog.StopHeapOverflow, eventlog.StopYielding, eventlog.StopForeignCall, eventlog.StopBlocked + 1}
	for round, now := 0, uint64(0); size > 0; round, now = round+1, now+10_000 {
		for c := range blocks {
			block, thread := &blocks[c], uint32(1+c+len(blocks)*r.IntN(1250))
			block.Capability = uint16(c)
			size += int64(block.Len())
			if round%100 == 99 {
				block.Event(eventlog.GCStart, now+uint64(c)).Event(eventlog.GCEnd, now+5000+r.Uint64N(4000))
			} else {
				block.Event(eventlog.ThreadWakeup, now+r.Uint64N(1000)).U32(thread).U16(uint16(c))
				block.Event(eventlog.RunThread, now+1000+r.Uint64N(1000)).U32(thread)
				block.Event(eventlog.StopThread, now+2000+r.Uint64N(7000)).U32(thread).U16(statuses[r.IntN(len(statuses))]).U32(0)
			}
			if size -= int64(block.Len()); block.Len() > 2<<20 {
				write(block.Take())
			}
		}
	}
	for c := range blocks {
		write(blocks[c].Take())
	}
	write(eventlog.AppendEnd(nil))
	require.NoError(b, file.Close())
}
