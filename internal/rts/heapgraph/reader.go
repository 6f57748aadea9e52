package heapgraph

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Reader is a snapshot whose checksum and index are sound.
type Reader struct {
	Index
	file         io.ReaderAt
	first, after int64 // bound the objects
}

var errDamaged = errors.New("the snapshot is damaged")

// Open checks a file of that size.
func Open(file io.ReaderAt, size int64) (*Reader, error) {
	start := make([]byte, 64)
	n, _ := file.ReadAt(start, 0)
	line, _, whole := bytes.Cut(start[:n], []byte("\n"))
	var version int
	switch _, err := fmt.Sscanf(string(line), Magic+" %d", &version); {
	case size == 0:
		return nil, errors.New("the file is empty")
	case !whole && bytes.HasPrefix([]byte(fmt.Sprint(Magic, " ", Version)), line):
		return nil, errors.New("the snapshot is cut short")
	case err != nil:
		return nil, errors.New("not a snapshot: it must start with " + Magic)
	case version != Version:
		return nil, fmt.Errorf("the format is version %d, and this Spindle reads version %d", version, Version)
	case bytes.HasSuffix(line, []byte("\r")):
		return nil, fmt.Errorf("%w: its line ends have been changed, as if it were text", errDamaged)
	}
	footer, footerAt := make([]byte, footerSize), size-int64(footerSize)
	if _, err := file.ReadAt(footer, footerAt); err != nil || !bytes.HasSuffix(footer, []byte(end)) {
		return nil, errors.New("the snapshot is cut short, or is still being written: it has no end")
	}
	all := summed{to: io.Discard}
	if _, err := io.Copy(&all, io.NewSectionReader(file, 0, footerAt+8)); err != nil {
		return nil, err
	}
	if all.sum != binary.LittleEndian.Uint32(footer[8:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong", errDamaged)
	}
	r := &Reader{file: file, first: int64(len(line)) + 1, after: int64(binary.LittleEndian.Uint64(footer))}
	if r.after < r.first || r.after > footerAt || json.NewDecoder(io.NewSectionReader(file, r.after, footerAt-r.after)).Decode(&r.Index) != nil || !r.sound() {
		return nil, fmt.Errorf("%w: its index is wrong", errDamaged)
	}
	return r, nil
}

func (r *Reader) sound() bool {
	for _, root := range r.Roots {
		if root.Object < 0 || root.Object >= r.Objects {
			return false
		}
	}
	return min(r.Objects, r.Pointers) >= 0 && max(r.Objects, r.Pointers) <= MaxObjects && int64(2*r.Objects+r.Pointers) <= r.after-r.first
}

// Each reads the objects, and calls pointer for each of an object's after object itself. Either may be nil.
func (r *Reader) Each(object func(number, kind int), pointer func(target int)) error {
	in, pointers := bufio.NewReaderSize(io.NewSectionReader(r.file, r.first, r.after-r.first), 1<<18), uint64(r.Pointers)
	for number := range r.Objects {
		kind, err := binary.ReadUvarint(in)
		count, countErr := binary.ReadUvarint(in)
		if err != nil || countErr != nil || kind >= uint64(len(r.Kinds)) || count > pointers {
			return fmt.Errorf("%w at object %d", errDamaged, number)
		}
		if pointers -= count; object != nil {
			object(number, int(kind))
		}
		for range count {
			distance, err := binary.ReadVarint(in)
			if target := int64(number) + distance; err != nil || target < 0 || target >= int64(r.Objects) {
				return fmt.Errorf("%w at object %d", errDamaged, number)
			} else if pointer != nil {
				pointer(int(target))
			}
		}
	}
	return nil
}
