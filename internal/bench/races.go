package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Searcher is a column of make bench-explore: a spindle command, and its flags for explore.
type Searcher struct {
	Name, Spindle string
	Flags         []string
}

// Races measures how soon spindle explore finds the bugs of programs.
type Races struct {
	Searchers []Searcher
	// Each program gets Searches searches of up to Runs seeds, with no seed in common.
	Searches, Runs int
	// Scratch is a folder for builds.
	Scratch string
}

// Measure prints a table with a row for each source.
func (r Races) Measure(ctx context.Context, w io.Writer, sources []string) error {
	titles := []string{"Race"}
	for _, s := range r.Searchers {
		titles = append(titles, s.Name)
	}
	markdownHeading(w, titles...)
	for _, source := range sources {
		name := strings.TrimSuffix(filepath.Base(source), ".hs")
		cells := []string{name}
		for i, s := range r.Searchers {
			exe := filepath.Join(r.Scratch, fmt.Sprint(name, "-", i))
			build := exec.CommandContext(ctx, s.Spindle, "ghc", "-O", "-threaded", "-i"+filepath.Dir(source), "-outputdir", filepath.Join(r.Scratch, name), "-o", exe, source)
			if out, err := build.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", name, err, out)
			}
			cell, err := r.medianRuns(ctx, s, exe)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			cells = append(cells, cell)
		}
		markdownRow(w, cells...)
	}
	return nil
}

// medianRuns stops once most searches have found nothing.
func (r Races) medianRuns(ctx context.Context, s Searcher, exe string) (string, error) {
	var found []int
	for i := 0; i < r.Searches; i++ {
		if missed := i - len(found); 2*missed >= r.Searches {
			break
		}
		first := i*r.Runs + 1
		args := slices.Concat([]string{"explore", "--json", "--shrink-time=0", "--hang-limit=5s", "--time=0", "--save", exe + ".schedule",
			fmt.Sprint("--runs=", r.Runs), fmt.Sprint("--first-seed=", first)}, s.Flags, []string{exe})
		out, status := exec.CommandContext(ctx, s.Spindle, args...).Output()
		var report struct{ Failure *struct{ Seed int } }
		if err := json.Unmarshal(out, &report); err != nil {
			return "", fmt.Errorf("%s explore gave no report: %v", s.Spindle, status)
		}
		if report.Failure != nil {
			found = append(found, report.Failure.Seed-first+1)
		}
	}
	if slices.Sort(found); len(found) <= r.Searches/2 {
		return fmt.Sprint("over ", r.Runs), nil
	}
	return fmt.Sprint(found[r.Searches/2]), nil
}
