package story

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/browsertest"
	"github.com/spindle-rts/spindle/internal/rts/symbols"
	"github.com/spindle-rts/spindle/schedule"
)

const awkward = "<img src=x>\x1b[2J"

// lostUpdate has its race in the midst of 5,000 steps on another variable.
func lostUpdate(t *testing.T, most int) *Story {
	var file []byte
	add := func(times int, s schedule.Step) {
		for range times {
			file = s.AppendTo(file)
		}
	}
	noise, shared := schedule.Step{Thread: 3, Objects: []string{"MVar 9"}}, []string{"MVar 4"}
	add(1, schedule.Step{At: schedule.Made, Objects: shared, Source: "Bank.hs:7"})
	add(2000, noise)
	add(1, schedule.Step{Thread: 1, At: schedule.ReadMVar, Objects: shared})
	add(1, schedule.Step{Thread: 1, Label: awkward, Objects: shared, PreemptedFor: 3})
	add(20, noise)
	add(1, schedule.Step{Thread: 2, At: schedule.PutMVar, Objects: shared, Source: "Bank.hs:12"})
	add(20, noise)
	add(1, schedule.Step{Thread: 1, Objects: shared})
	add(3000, noise)
	s, err := Read(strings.NewReader(string(file)+"1\t\"cut"), &symbols.Table{}, most)
	require.NoError(t, err)
	return s
}

func TestHighlightsShowTheConflictAndNotTheEnd(t *testing.T) {
	for _, most := range []int{200, 10_000} {
		s := lostUpdate(t, most)
		require.LessOrEqual(t, len(s.Events()), most)
		short := s.Highlights(false)
		events := short.Events()
		require.Less(t, len(events), 15)
		require.Equal(t, 2044, events[len(events)-1].Step)

		var text strings.Builder
		require.NoError(t, WriteText(&text, events, short.Variables()))
		require.Regexp(t, `2002 +thread 1 "<img src=x>\\x1b\[2J" +PREEMPTED before takeMVar MVar 4\n`, text.String())
		require.Regexp(t, `2023 +thread 2 +putMVar MVar 4 +in Bank.hs:12\n`, text.String())
		require.Contains(t, text.String(), "MVar 4  was made in Bank.hs:7")
		require.NotContains(t, text.String(), "\x1b")
	}
}

func TestNeedsNameFaultsBeforePreemptions(t *testing.T) {
	s := &Story{steps: []step{
		{thread: 7, at: schedule.Stall},
		{at: schedule.Late, objects: []string{"1.234567ms"}},
		{thread: 7, at: schedule.Resumes, objects: []string{"4.999999056s"}},
		{thread: 2, at: schedule.Stepped, preemptedFor: 7},
	}}
	faults := []string{"thread 7 stalls for 5s", "a timer fires 1.23ms late"}
	require.Equal(t, append(faults, "thread 2 is preempted between two instructions"), s.Needs())
	s.steps = append(s.steps, s.steps[3], s.steps[3])
	require.Equal(t, append(faults, "threads are preempted at 3 places"), s.Needs())
}

func TestPageInChromium(t *testing.T) {
	var page strings.Builder
	require.NoError(t, lostUpdate(t, 200).WriteHTML(&page, awkward, awkward, false))
	const script = `
const shown = () => [...document.querySelectorAll('.step')].filter(s => s.offsetWidth > 0);
const heads = [...document.querySelectorAll('#heads > span')];
const laneOf = step => heads.findIndex(h => h.getBoundingClientRect().left === step.getBoundingClientRect().left);
const seen = {Heads: heads.map(h => h.textContent), Images: document.images.length, Few: shown().length, Lane: laneOf(document.querySelector('.chosen .step'))};
document.getElementById('few').click();
seen.All = shown().length;
document.body.textContent = 'SE' + 'EN' + JSON.stringify(seen) + 'SE' + 'EN';`
	var seen struct {
		Heads                  []string
		Images, Few, All, Lane int
	}
	// The page itself allows no script.
	browsertest.Drive(t, strings.Replace(page.String(), "default-src 'none';", "", 1), script, &seen)
	require.Equal(t, []string{"Step", `thread 1 "<img src=x>\x1b[2J"`, "thread 2", "thread 3"}, seen.Heads)
	require.Zero(t, seen.Images)
	require.Equal(t, 1, seen.Lane)
	require.Equal(t, 200, seen.All)
	require.InDelta(t, 10, seen.Few, 5)
}
