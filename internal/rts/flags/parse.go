package flags

import (
	"errors"
	"strings"
)

// Parse reads all of a program's runtime options. Exactly one result is nil.
func Parse(p Program) (*Options, *Exit) {
	o := Defaults(p)
	if exit := o.Apply(p); exit != nil {
		return nil, exit
	}
	return o, nil
}

// Apply lays the program's runtime options over o: those linked in, then
// GHCRTS, then the command line, so that the last has the final say. It returns
// nil if the program should run.
func (o *Options) Apply(p Program) *Exit {
	ps := parser{program: p, options: o}
	exit := ps.run()
	if exit != nil {
		exit.Stderr = o.Warnings + exit.Stderr
	}
	return exit
}

type parser struct {
	program Program
	options *Options
}

func (ps *parser) run() *Exit {
	p, o := &ps.program, ps.options
	if exit := ps.applyAll(splitWords(p.Linked), All); exit != nil {
		return exit
	}

	switch {
	case p.Env == "" || p.Allowed == IgnoreAll:
	case p.Allowed == None:
		ps.warn("Warning: Ignoring GHCRTS variable as RTS options are disabled.\n         " + ps.howToEnable())
	default:
		if exit := ps.applyAll(splitWords(p.Env), p.Allowed); exit != nil {
			return exit
		}
	}

	o.ProgramArgs = p.Args
	if p.Allowed != Ignore && p.Allowed != IgnoreAll {
		var options []string
		o.ProgramArgs, options = splitArgs(p.Args)
		if exit := ps.applyAll(options, p.Allowed); exit != nil {
			return exit
		}
	}
	if exit := ps.applyAll(strings.FieldsFunc(p.Trusted, func(r rune) bool { return r == '\n' }), All); exit != nil {
		return exit
	}
	if o.Record+o.Story != "" && !o.Seeded() {
		return ps.fail("--record and --story need --seed or --replay")
	}
	return ps.reconcile()
}

// applyAll applies the options from one source. It goes on past a mistake, so
// that one run reports them all.
func (ps *parser) applyAll(args []string, allowed Level) *Exit {
	switch {
	case len(args) == 0:
		return nil
	case allowed == None:
		return ps.fail("RTS options are disabled. " + ps.howToEnable())
	case allowed == SafeOnly && ps.program.Setuid:
		return ps.fail("RTS options are disabled for setuid binaries. " + ps.howToEnable())
	}
	ps.options.RTSArgs = append(ps.options.RTSArgs, args...)

	var mistakes []string
	unknown := false
	for _, arg := range separateDebugLetters(args) {
		f, value := lookup(arg)
		unknown = unknown || f == nil
		switch {
		case f == nil && !strings.HasPrefix(arg, "-"):
			mistakes = append(mistakes, "unexpected RTS argument: "+arg)
		case f == nil:
			mistakes = append(mistakes, "unknown RTS option: "+arg)
		case f.name == helpFlag:
			return &Exit{Code: 1, Stderr: help()}
		case f.name == infoFlag:
			return &Exit{Stdout: info(&ps.program)}
		case f.threaded && !ps.program.Threaded:
			mistakes = append(mistakes, "the flag "+arg+" requires the program to be built with -threaded")
		case f.profiled && !ps.program.Profiled:
			mistakes = append(mistakes, "the flag "+arg+" requires the program to be built with -prof")
		case allowed == SafeOnly && !f.isSafe(value):
			return ps.fail(append(mistakes, "Most RTS options are disabled. "+ps.howToEnable())...)
		default:
			before := ps.options.Capabilities
			if err := f.apply(ps.options, arg, value); err != nil {
				mistakes = append(mistakes, err.Error())
			}
			if n := ps.options.Capabilities; allowed == SafeOnly && n != before && n > ps.options.processors {
				return ps.fail(append(mistakes, "Using large values for -N is not allowed by default. "+ps.howToEnable())...)
			}
		}
	}
	if len(mistakes) == 0 {
		return nil
	}
	if unknown && ps.program.Suggest {
		mistakes = append(mistakes, "run with +RTS -? for a list of options")
	}
	return ps.fail(mistakes...)
}

// apply sets what the flag sets, and then refuses it if nothing would come of
// that: a profile that is asked for and never written wastes a whole run.
func (f *flag) apply(o *Options, arg, value string) error {
	if f.set != nil {
		if err := f.set(o, value); err != nil {
			return errors.New("error in RTS option " + arg + ": " + err.Error())
		}
	}
	if f.status == notYet {
		return errors.New("the RTS option " + arg + " is not supported by Spindle yet; link with plain ghc to use it" + f.instead)
	}
	return nil
}

func (ps *parser) howToEnable() string {
	if ps.program.HsMain {
		return "Link with -rtsopts to enable them."
	}
	return "Use hs_init_with_rtsopts() to enable them."
}

func (ps *parser) warn(message string) { ps.options.Warnings += ps.line(message) }

func (ps *parser) fail(messages ...string) *Exit {
	exit := &Exit{Code: 1}
	for _, m := range messages {
		exit.Stderr += ps.line(m)
	}
	return exit
}

// line signs a message with the program's name.
func (ps *parser) line(message string) string {
	name := "<unknown>"
	if args := ps.program.Args; len(args) > 0 {
		name = args[0][strings.LastIndexByte(args[0], '/')+1:]
	}
	return name + ": " + message + "\n"
}
