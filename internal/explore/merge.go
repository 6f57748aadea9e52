package explore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const largestReport = 256 << 20

// Merge joins the JSON reports of all the shards of one search.
func Merge(files []string) (*Report, error) {
	var shards []*Report
	var count uint64
	fileOf := map[uint64]string{}
	for _, file := range files {
		r, shard, err := readReport(file)
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot read the report %s: %w", file, err)
		case len(shards) > 0 && (shard.Count != count || r.Program != shards[0].Program || !slices.Equal(r.Args, shards[0].Args)):
			return nil, fmt.Errorf("%s and %s are not of one search: the program, its arguments or the number of shards differs", files[0], file)
		case fileOf[shard.Index] != "":
			return nil, fmt.Errorf("%s and %s are both of shard %v", fileOf[shard.Index], file, shard)
		}
		shards, count, fileOf[shard.Index] = append(shards, r), shard.Count, file
	}
	for index := uint64(1); index <= count; index++ {
		if fileOf[index] == "" {
			return nil, fmt.Errorf("the report of shard %v is missing", Shard{index, count})
		}
	}
	return merge(shards), nil
}

func readReport(file string) (r *Report, shard Shard, err error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, shard, errors.Unwrap(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > largestReport {
		return nil, shard, fmt.Errorf("it is over %d MiB", largestReport>>20)
	}
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), largestReport))
	if err != nil {
		return nil, shard, err
	}
	r = new(Report)
	if err := json.Unmarshal(content, r); err != nil {
		return nil, shard, fmt.Errorf("it is not the whole output of spindle explore --json: %w", err)
	}
	if shard.Set(r.Shard) != nil || slices.Contains(r.Failures, nil) {
		return nil, shard, errors.New("it is not the output of spindle explore --json")
	}
	if r.Failure != nil && len(r.Failures) == 0 { // an earlier release wrote it
		r.Failure.Count = 1
		r.add(r.Failure)
	}
	return r, shard, nil
}

func merge(shards []*Report) *Report {
	first := shards[0]
	all := &Report{Program: first.Program, Args: first.Args, Faults: first.Faults, Shard: "1/1", Outside: []string{}, Failures: []*Failure{}}
	var failures []*Failure
	testAt := map[string]int{}
	for _, r := range shards {
		all.Planned += r.Planned
		all.Runs += r.Runs
		all.MinRuns += r.MinRuns
		all.Influenced += r.Influenced
		all.Uncaught += r.Uncaught
		all.Seconds, all.OutOfTime = max(all.Seconds, r.Seconds), all.OutOfTime || r.OutOfTime
		all.Outside, all.Exceptions = addCauses(all.Outside, r.Outside...), addCauses(all.Exceptions, r.Exceptions...)
		for _, t := range r.Tests {
			if _, known := testAt[t.Name]; !known {
				testAt[t.Name], all.Tests = len(all.Tests), append(all.Tests, Test{Name: t.Name})
			}
			all.Tests[testAt[t.Name]].add(t)
		}
		failures = append(failures, r.Failures...)
	}
	// The first of like failures stands for them.
	slices.SortStableFunc(failures, (*Failure).compare)
	for _, f := range failures {
		at := slices.IndexFunc(all.Failures, func(g *Failure) bool {
			return g.Test == f.Test && g.Symptom == f.Symptom && signature(g.Message) == signature(f.Message)
		})
		if at >= 0 {
			all.Failures[at].Count += f.Count
			continue
		}
		f.Of = all.Runs
		if at, known := testAt[f.Test]; known {
			f.Of = all.Tests[at].Runs
		}
		all.add(f)
	}
	return all
}

func (t *Test) add(other Test) {
	t.Forks = t.Forks || other.Forks
	t.Planned += other.Planned
	t.Runs += other.Runs
	t.Failed += other.Failed
	t.Seconds += other.Seconds
}

// compare puts what is confirmed first, and then the lower seed.
func (f *Failure) compare(other *Failure) int {
	switch {
	case f.Confirmed == other.Confirmed:
		return cmp.Compare(f.Seed, other.Seed)
	case f.Confirmed:
		return -1
	}
	return 1
}
