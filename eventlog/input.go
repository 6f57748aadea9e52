package eventlog

import "io"

// input is a window on a stream. Unlike bufio.Reader it grows on demand, so that a
// merge can hold one for each capability, and its common case is inlined.
type input struct {
	source io.Reader
	buffer []byte
	unread []byte // the tail of what has been read into buffer
	end    int64  // the offset just after unread
	err    error
}

func (in *input) offset() int64 { return in.end - int64(len(in.unread)) }

// has reports whether n more bytes could be put in unread.
func (in *input) has(n int) bool { return len(in.unread) >= n || in.fill(n) }

func (in *input) fill(n int) bool {
	if in.err != nil {
		return false
	}
	if n > len(in.buffer) {
		in.buffer = make([]byte, max(n, min(2*len(in.buffer), maxEvent)))
	}
	kept := copy(in.buffer, in.unread)
	got, err := io.ReadAtLeast(in.source, in.buffer[kept:], n-kept)
	in.unread, in.end, in.err = in.buffer[:kept+got], in.end+int64(got), err
	return err == nil
}

// take returns the next n bytes, or nil if there are fewer.
func (in *input) take(n int) []byte {
	if !in.has(n) {
		return nil
	}
	b := in.unread[:n]
	in.unread = in.unread[n:]
	return b
}

// failure returns the source's error, unless it merely ended.
func (in *input) failure() error {
	if in.err == io.EOF || in.err == io.ErrUnexpectedEOF {
		return nil
	}
	return in.err
}
