package record

import (
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// destination is where an eventlog goes: a file, or a Spool.
type destination interface {
	write([]byte)
	reopen()
	close()
}

// Spool holds an eventlog until it is taken.
type Spool struct {
	mu      host.Mutex
	pending []byte
}

// Take returns what has been written, in exchange for a buffer to write to.
func (s *Spool) Take(spare []byte) (taken []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken, s.pending = s.pending, spare[:0]
	return taken
}

func (s *Spool) write(b []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, b...)
}

func (s *Spool) reopen() { s.Take(nil) }
func (s *Spool) close()  {}
