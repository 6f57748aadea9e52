// Package coverage keeps the counts of a program compiled with -fhpc in a .tix file,
// which is the text that Haskell's show gives for Trace.Hpc.Tix.
package coverage

import (
	"fmt"
	"strconv"
)

// Module is the counters of one module. Hash identifies its source.
type Module struct {
	Name  string
	Hash  uint32
	Ticks []uint64
}

// Format returns the text of a .tix file.
func Format(modules []Module) []byte {
	text := []byte("Tix [")
	for i, m := range modules {
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, ` TixModule "%s" %d %d [`, m.Name, m.Hash, len(m.Ticks))
		for j, count := range m.Ticks {
			if j > 0 {
				text = append(text, ',')
			}
			text = strconv.AppendUint(text, count, 10)
		}
		text = append(text, ']')
	}
	return append(text, "]\n"...)
}

// Failure is a reason to refuse a .tix file, in the stock runtime's words.
type Failure struct{ Detail, Reason string }

func (f *Failure) Error() string { return f.Detail + "\nHpc failure: " + f.Reason }

// parser stops at the first byte that it does not expect.
type parser struct {
	rest    []byte
	failure *Failure
}

// endOfText is what a failure shows for the byte after the last.
const endOfText = 0xff

func (p *parser) peek() byte {
	if len(p.rest) == 0 {
		return endOfText
	}
	return p.rest[0]
}

func (p *parser) accept(c byte) bool {
	if p.failure != nil || p.peek() != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) fail(wanted byte) {
	if p.failure == nil {
		p.failure = &Failure{fmt.Sprintf("('%s' '%c')", []byte{p.peek()}, wanted), "parse error when reading .tix file"}
	}
}

func (p *parser) spaces() {
	for p.accept(' ') {
	}
}

func (p *parser) expect(word string) {
	for i := range len(word) {
		if !p.accept(word[i]) {
			p.fail(word[i])
		}
	}
	p.spaces()
}

func (p *parser) separator() {
	if p.accept(',') {
		p.spaces()
	}
}

func (p *parser) number() (n uint64) {
	for c := p.peek(); '0' <= c && c <= '9' && p.accept(c); c = p.peek() {
		n = 10*n + uint64(c-'0')
	}
	p.spaces()
	return n
}

func (p *parser) name() string {
	var name []byte
	if !p.accept('"') {
		p.fail('"')
	}
	for c := p.peek(); c != '"' && len(p.rest) > 0 && p.accept(c); c = p.peek() {
		name = append(name, c)
	}
	p.expect(`"`)
	return string(name)
}

func (p *parser) module() (m Module) {
	p.expect("TixModule")
	m.Name, m.Hash = p.name(), uint32(p.number())
	count := p.number()
	p.expect("[")
	for ; count > 0 && p.failure == nil; count-- {
		if c := p.peek(); c == ']' {
			p.fail(',')
		} else if c < '0' || c > '9' {
			p.fail(']')
		}
		m.Ticks = append(m.Ticks, p.number())
		p.separator()
	}
	p.expect("]")
	return m
}

// Parse reads the text of a .tix file.
func Parse(text []byte) (modules []Module, _ *Failure) {
	p := parser{rest: text}
	p.spaces()
	p.expect("Tix")
	p.expect("[")
	for p.failure == nil && !p.accept(']') {
		modules = append(modules, p.module())
		p.separator()
	}
	return modules, p.failure
}

// Accumulate adds the counts of earlier runs to those of the program's modules. It
// ignores modules that the program lacks.
func Accumulate(program, earlier []Module) *Failure {
	byName := map[string]Module{}
	for _, m := range program {
		byName[m.Name] = m
	}
	for _, old := range earlier {
		m, known := byName[old.Name]
		if !known {
			continue
		}
		if m.Hash != old.Hash {
			return &Failure{"in module '" + m.Name + "'", "module mismatch with .tix/.mix file hash number"}
		}
		if len(m.Ticks) != len(old.Ticks) {
			return &Failure{"in module '" + m.Name + "'", "inconsistent number of tick boxes"}
		}
		for i, count := range old.Ticks {
			m.Ticks[i] += count
		}
	}
	return nil
}
