package eventlog

import "strconv"

// Magic is how every eventlog starts.
const Magic = headerBegin

// Limits that stop a damaged header from taking the reader's memory.
const (
	maxDeclarationText = 1 << 16
	maxHeader          = 16 << 20
)

// headerReader keeps the first error, after which it does nothing.
type headerReader struct {
	in  *input
	err error
}

func readHeader(in *input) ([]Declaration, error) {
	if !in.has(len(Magic)) && in.failure() != nil {
		return nil, in.failure()
	}
	if len(in.unread) < len(Magic) || string(in.unread[:len(Magic)]) != Magic {
		return nil, &FormatError{0, `not an eventlog: it does not start with "` + Magic + `"`}
	}
	h := headerReader{in: in}
	h.expect(headerBegin + typesBegin)
	var types []Declaration
	for h.err == nil && in.has(len(typeBegin)) && string(in.unread[:len(typeBegin)]) == typeBegin {
		h.expect(typeBegin)
		f := fields(h.take(4))
		d := Declaration{Type: Type(f.u16()), Size: f.u16()}
		d.Description = h.text()
		h.text() // Reserved for extensions.
		h.expect(typeEnd)
		types = append(types, d)
		if in.offset() > maxHeader {
			h.fail("the header is larger than the limit of 16 MB")
		}
	}
	h.expect(typesEnd + headerEnd + dataBegin)
	return types, h.err
}

func (h *headerReader) fail(cause string) {
	if h.err == nil {
		h.err = &FormatError{h.in.offset(), cause}
	}
}

func (h *headerReader) take(n int) []byte {
	if h.err != nil {
		return nil
	}
	if !h.in.has(n) {
		h.err = h.in.failure()
		h.fail("the eventlog is cut short in its header, before any event")
		return nil
	}
	return h.in.take(n)
}

func (h *headerReader) expect(marker string) {
	if got := h.take(len(marker)); string(got) != marker {
		h.fail("the eventlog's header is damaged: found " + strconv.Quote(string(got)) + " in place of " + strconv.Quote(marker))
	}
}

func (h *headerReader) text() string {
	f := fields(h.take(4))
	n := f.u32()
	if n > maxDeclarationText {
		h.fail("the eventlog's header is damaged: a description is longer than the limit of 64 KB")
	}
	return string(h.take(int(n)))
}
