package record

import (
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Stem is what the names of a run's profiles start with.
func Stem(o *flags.Options) string {
	if o.OutputStem != "" {
		return o.OutputStem
	}
	return host.ProgramName
}

// absolute keeps a file where the program started, though it or a child may leave that folder.
func absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	dir, _ := syscall.Getwd()
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func childName(stem, extension string) string {
	return stem + "." + strconv.Itoa(syscall.Getpid()) + extension
}

// Report is a file that is written whole, at the end of the run.
type Report struct {
	what, stem, extension string
	process               int
}

// NewReport names one.
func NewReport(what, stem, extension string) *Report {
	return &Report{what, absolute(stem), extension, syscall.Getpid()}
}

// Save gives the child of a fork a file of its own.
func (r *Report) Save(text []byte) {
	name := r.stem + r.extension
	if syscall.Getpid() != r.process {
		name = childName(r.stem, r.extension)
	}
	if err := host.Replace(name, text); err != nil {
		host.Warn("cannot write the %s %s: %v", r.what, name, err)
	}
}
