package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/text"
)

// framework is how to list the tests of a suite and to run one.
type framework struct {
	// helpHas are flags by which its --help is known.
	helpHas, listing []string
	names            func(listing string) []string
	// selectors are its flags that choose tests, and only gives the arguments that choose one.
	selectors []string
	only      func(name string) []string
	// forksPerTest is how many threads it makes, at least, to run a test.
	forksPerTest int
}

var frameworks = []framework{
	{ // tasty
		helpHas: []string{"--list-tests", "--pattern"}, listing: []string{"--list-tests"}, selectors: []string{"--pattern", "-p"}, forksPerTest: 1,
		names: func(listing string) []string {
			return strings.FieldsFunc(listing, func(r rune) bool { return r == '\n' })
		},
		only: func(name string) []string {
			return []string{"--pattern", `$0=="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`}
		},
	},
	{ // hspec
		helpHas: []string{"dry-run", "--match"}, listing: []string{"--dry-run", "--format=specdoc", "--no-color"}, selectors: []string{"--match", "-m"}, forksPerTest: 2,
		names: hspecNames,
		only:  func(name string) []string { return []string{"--match", "/" + name + "/"} },
	},
}

// hspecNames reads the tree that hspec prints, whose leaves are the tests.
func hspecNames(listing string) (names []string) {
	tree, _, _ := strings.Cut(listing, "\nFinished in ")
	var path []string
	leaf := func() { names = append(names, strings.Join(path, "/")) }
	for line := range strings.SplitSeq(tree, "\n") {
		if line == "" {
			continue
		}
		depth := min((len(line)-len(strings.TrimLeft(line, " ")))/2, len(path))
		if depth < len(path) {
			leaf()
		}
		path = append(path[:depth], line[2*depth:])
	}
	if len(path) > 0 {
		leaf()
	}
	return names
}

// withoutSelectors drops the user's choice of tests, which has served for the listing.
func (f *framework) withoutSelectors(args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		switch long, short := f.selectors[0], f.selectors[1]; {
		case args[i] == long || args[i] == short:
			i++
		case !strings.HasPrefix(args[i], long+"=") && !strings.HasPrefix(args[i], short):
			rest = append(rest, args[i])
		}
	}
	return rest
}

// with returns an explorer whose runs get other arguments.
func (e *explorer) with(args ...[]string) *explorer {
	other := *e
	other.Args = slices.Concat(args...)
	return &other
}

func (e *explorer) listTests(ctx context.Context) (*framework, []string, error) {
	help, err := e.with([]string{"--help"}).runSeed(ctx, e.FirstSeed)
	if err != nil {
		return nil, nil, err
	}
	at := slices.IndexFunc(frameworks, func(f framework) bool {
		return !slices.ContainsFunc(f.helpHas, func(flag string) bool { return !strings.Contains(help.stdout.String(), flag) })
	})
	if at < 0 {
		return nil, nil, fmt.Errorf("--each needs an hspec or tasty suite, and the --help of %s is that of neither", e.Program)
	}
	f := &frameworks[at]
	listing, err := e.with(f.listing, e.Args).runSeed(ctx, e.FirstSeed)
	switch {
	case err != nil:
		return nil, nil, err
	case listing.failed():
		return nil, nil, fmt.Errorf("%s cannot list its tests: %v: %s", e.Program, listing.Symptom, text.Printable(listing.message))
	case listing.stdout.size > keptHead:
		return nil, nil, fmt.Errorf("the list of the tests of %s is over %d bytes; choose some with %s", e.Program, keptHead, f.selectors[0])
	}
	var names []string
	seen := map[string]bool{}
	for _, name := range f.names(listing.stdout.String()) {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, nil, fmt.Errorf("%s lists no tests", e.Program)
	}
	return f, names, nil
}

// sequentialShare is the part of the runs that a test gets if it forks no thread.
const sequentialShare = 20

// eachTest runs every test once, which tells those that fork, and then goes round them.
func (s *search) eachTest(ctx context.Context) error {
	f, names, err := s.listTests(ctx)
	if err != nil {
		return err
	}
	shared := f.withoutSelectors(s.Args)
	none, err := s.with(f.only("no test has this name"), shared).runSeed(ctx, s.FirstSeed, "--count-forks")
	if err != nil {
		return err
	}
	for _, name := range names {
		t := &target{explorer: s.with(f.only(name), shared), Test: Test{Name: name}}
		s.targets = append(s.targets, t)
		s.plan(t, min(s.Shard.share(s.Runs), 1))
	}
	if err := s.try(ctx, s.inTurn(0)); err != nil {
		return err
	}
	for _, t := range s.targets {
		// A run that was not made, or was killed, has no count.
		runs := s.Runs
		if t.Forks = t.forks > none.forks+f.forksPerTest; !t.Forks && t.forks > 0 {
			runs = (runs + sequentialShare - 1) / sequentialShare
		}
		s.plan(t, max(s.Shard.share(runs), t.Planned))
	}
	return s.try(ctx, s.inTurn(1))
}
