package doctor

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

type set = map[string]bool

// symbols are the global names that some objects define and refer to.
type symbols struct{ defined, undefined set }

// readSymbols reads ELF objects and archives of them.
func readSymbols(paths ...string) (symbols, error) {
	s := symbols{set{}, set{}}
	for _, path := range paths {
		if err := s.addFile(path); err != nil {
			return s, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	return s, nil
}

func (s symbols) addFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	const archiveMagic = "!<arch>\n"
	if !startsWith(file, archiveMagic) {
		return s.addObject(file)
	}
	// Each member has a header of text, and starts at an even offset.
	var header [60]byte
	for at := int64(len(archiveMagic)); ; {
		if n, err := file.ReadAt(header[:], at); n == 0 && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		size, err := strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
		if err != nil || size < 0 {
			return fmt.Errorf("the archive is damaged at byte %d", at)
		}
		at += int64(len(header))
		if member := io.NewSectionReader(file, at, size); startsWith(member, elf.ELFMAG) {
			if err := s.addObject(member); err != nil {
				return err
			}
		}
		at += size + size%2
	}
}

func startsWith(r io.ReaderAt, magic string) bool {
	head := make([]byte, len(magic))
	_, err := r.ReadAt(head, 0)
	return err == nil && string(head) == magic
}

func (s symbols) addObject(r io.ReaderAt) error {
	object, err := elf.NewFile(r)
	if err != nil {
		return err
	}
	table, err := object.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return err
	}
	for _, symbol := range table {
		switch binding := elf.ST_BIND(symbol.Info); {
		case binding == elf.STB_LOCAL:
		case symbol.Section != elf.SHN_UNDEF:
			s.defined[symbol.Name] = true
		case binding != elf.STB_WEAK: // a weak reference may stay unresolved
			s.undefined[symbol.Name] = true
		}
	}
	return nil
}
