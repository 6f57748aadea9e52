package eventlog

import "encoding/binary"

var order = binary.BigEndian

// AppendHeader appends the start of a file that has the declared events.
func AppendHeader(b []byte, types []Declaration) []byte {
	b = append(b, headerBegin+typesBegin...)
	for _, d := range types {
		b = order.AppendUint16(order.AppendUint16(append(b, typeBegin...), uint16(d.Type)), d.Size)
		b = append(order.AppendUint32(b, uint32(len(d.Description))), d.Description...)
		b = append(order.AppendUint32(b, 0), typeEnd...)
	}
	return append(b, typesEnd+headerEnd+dataBegin...)
}

// AppendEnd appends the end of a file.
func AppendEnd(b []byte) []byte { return append(b, dataEnd...) }

// Block collects the events of one capability. Start each with Event or Text, and
// add its fields in order.
type Block struct {
	Capability uint16
	bytes      []byte
	last       uint64
}

const blockMarkerSize = 2 + 8 + 14

// Len is the size that Take would return.
func (b *Block) Len() int { return len(b.bytes) }

// Event starts an event of fixed size at a time in nanoseconds.
func (b *Block) Event(t Type, time uint64) *Block {
	if len(b.bytes) == 0 {
		b.U16(uint16(BlockMarker)).U64(time).U32(0).U64(0).U16(b.Capability)
	}
	b.last = time
	return b.U16(uint16(t)).U64(time)
}

// Text adds an event of variable size: its fixed fields, then as much of text as fits.
func (b *Block) Text(t Type, time uint64, fields, text []byte) {
	text = text[:min(len(text), MaxPayload-len(fields))]
	b.Event(t, time).U16(uint16(len(fields) + len(text)))
	b.bytes = append(append(b.bytes, fields...), text...)
}

// U16 adds a field.
func (b *Block) U16(v uint16) *Block { b.bytes = order.AppendUint16(b.bytes, v); return b }

// U32 adds a field.
func (b *Block) U32(v uint32) *Block { b.bytes = order.AppendUint32(b.bytes, v); return b }

// U64 adds a field.
func (b *Block) U64(v uint64) *Block { b.bytes = order.AppendUint64(b.bytes, v); return b }

// Take returns the finished block, which is valid until the next event.
func (b *Block) Take() []byte {
	block := b.bytes
	if len(block) >= blockMarkerSize {
		order.PutUint32(block[10:], uint32(len(block)))
		order.PutUint64(block[14:], b.last)
	}
	b.bytes = block[:0]
	return block
}
