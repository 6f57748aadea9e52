package eventlog

import "bytes"

// fields is what remains of a payload. GHC adds fields at the end of an event, so a
// field that an older version lacks reads as zero, and extra ones are never reached.
type fields []byte

func (f *fields) next(n int) []byte {
	if len(*f) < n {
		*f = nil
		return make([]byte, 8)
	}
	b := *f
	*f = b[n:]
	return b
}

func (f *fields) u8() uint8   { return f.next(1)[0] }
func (f *fields) u16() uint16 { return order.Uint16(f.next(2)) }
func (f *fields) u32() uint32 { return order.Uint32(f.next(4)) }
func (f *fields) u64() uint64 { return order.Uint64(f.next(8)) }

// text reads up to a NUL or the end.
func (f *fields) text() []byte {
	text, rest, _ := bytes.Cut(*f, []byte{0})
	*f = rest
	return text
}

func (f *fields) string() string { return string(f.text()) }
