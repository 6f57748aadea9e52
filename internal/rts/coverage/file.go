package coverage

import (
	"io"

	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Load adds the counts in the file at path to the program's. A file that cannot be
// opened counts as none.
func Load(path string, program []Module) *Failure {
	f, err := host.Open(path)
	if err != nil {
		return nil
	}
	text, _ := io.ReadAll(f) // what is missing makes a parse error
	_ = f.Close()
	earlier, failure := Parse(text)
	if failure != nil {
		return failure
	}
	return Accumulate(program, earlier)
}

// Save writes the counts to the file at path.
func Save(path string, program []Module) error { return host.Replace(path, Format(program)) }
