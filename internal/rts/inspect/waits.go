package inspect

import (
	"fmt"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// waitOf says what a thread waits for, on request. Where there is a holder, its name is to follow.
func waitOf(t *abi.TSO, state abi.State) (words func() string, holder uint64) {
	on := t.WaitsOn
	is := func(infos ...abi.Info) bool { return on != 0 && slices.Contains(infos, on.Untag().Info()) }
	say := func(text string) func() string { return func() string { return text } }
	switch {
	case state >= abi.TakingMVar && state <= abi.ReadingMVar && is(abi.Sym.MVarClean, abi.Sym.MVarDirty):
		if holder = on.MVar().Taker; state == abi.PuttingMVar {
			holder = 0
		}
		return func() string {
			text := fmt.Sprintf("waits to %s MVar %d", [...]string{"take", "put", "read"}[state-abi.TakingMVar], on.MVar().ID)
			if holder != 0 {
				text += ", last taken by "
			}
			return text
		}, holder
	case state == abi.OnBlackHole && is(abi.Sym.BlockingQueue) && on.Queue().Owner != nil:
		return say("waits for a thunk under evaluation by "), on.Queue().Owner.ID()
	case state == abi.Throwing && is(abi.Sym.TSO):
		return say("waits to throw to the masked "), on.TSO().ID()
	case state == abi.Retrying && t.Log != nil:
		return func() string { return describeRetry(t.Log) }, 0
	}
	return say(""), 0
}

func describeRetry(log *abi.Log) string {
	const most = 8
	text, entries := "retries until a change to", log.Entries()
	for _, e := range entries[:min(len(entries), most)] {
		if v := e.TVar; v != nil {
			text += fmt.Sprint(" TVar ", v.ID)
		}
	}
	switch {
	case len(entries) == 0:
		return "retries a transaction that read no TVar"
	case len(entries) > most:
		return fmt.Sprint(text, " or ", len(entries)-most, " more")
	}
	return text
}
