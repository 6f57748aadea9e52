// Package heapgraph is the format of a heap snapshot:
//
//	spindle-snapshot 1, and a line feed
//	each object: its kind, its number of pointers, and for each the distance to its target, as varints
//	the Index, as JSON
//	the offset of that in 8 bytes, the CRC-32C of all before in 4, both little-endian, and "END\n"
//
// Objects are numbered from zero in the order of the file, and a distance is signed.
package heapgraph

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
)

// Magic and Version make the first line.
const Magic, Version = "spindle-snapshot", 1

// MaxObjects bounds objects and pointers alike.
const MaxObjects = 1<<31 - 2

const (
	end        = "END\n"
	footerSize = 8 + 4 + len(end)
)

// Index is all that is not an object.
type Index struct {
	Program  string  `json:"program"`
	Seconds  float64 `json:"seconds"`
	Objects  int     `json:"objects"`
	Pointers int     `json:"pointers"`
	Kinds    []Kind  `json:"kinds"`
	Roots    []Root  `json:"roots"`
}

// Kind is what objects of one type and size share.
type Kind struct {
	Name  string `json:"name"`
	Bytes uint64 `json:"bytes"`
}

// StackChunk is the name of a piece of a thread's stack. Its frames are objects of their own.
const StackChunk = "stack"

// Root is a reason for an object to be alive.
type Root struct {
	Object int    `json:"object"`
	Name   string `json:"name"`
	// Weak says that it is the value or finalizer of a weak pointer, which holds only what nothing else does.
	Weak bool `json:"weak,omitempty"`
}

func checksum(sum uint32, p []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), p)
}

// Writer writes one snapshot. Finish reports any error.
type Writer struct {
	out               summed
	buffer            *bufio.Writer
	objects, pointers int
}

type summed struct {
	to   io.Writer
	sum  uint32
	size uint64
}

func (s *summed) Write(p []byte) (int, error) {
	s.sum, s.size = checksum(s.sum, p), s.size+uint64(len(p))
	return s.to.Write(p)
}

// NewWriter starts the file.
func NewWriter(to io.Writer) *Writer {
	w := &Writer{out: summed{to: to}}
	w.buffer = bufio.NewWriterSize(&w.out, 1<<18)
	_, _ = fmt.Fprintln(w.buffer, Magic, Version)
	return w
}

func (w *Writer) put(n uint64) {
	if n < 0x80 {
		_ = w.buffer.WriteByte(byte(n))
	} else {
		_, _ = w.buffer.Write(binary.AppendUvarint(w.buffer.AvailableBuffer(), n))
	}
}

// Object starts the next one. Pointer must then be called so many times.
func (w *Writer) Object(kind, pointers int) {
	w.put(uint64(kind))
	w.put(uint64(pointers))
	w.objects, w.pointers = w.objects+1, w.pointers+pointers
}

// Pointer adds one to the last object.
func (w *Writer) Pointer(target int) {
	distance := int64(target - (w.objects - 1))
	w.put(uint64(distance<<1 ^ distance>>63))
}

// Finish fills in the counts of index, and ends the file.
func (w *Writer) Finish(index Index) error {
	index.Objects, index.Pointers = w.objects, w.pointers
	offset := w.out.size + uint64(w.buffer.Buffered())
	if err := json.NewEncoder(w.buffer).Encode(index); err != nil {
		return err
	}
	_, _ = w.buffer.Write(binary.LittleEndian.AppendUint64(nil, offset))
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	_, err := w.out.to.Write(append(binary.LittleEndian.AppendUint32(nil, w.out.sum), end...))
	return err
}
