package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"syscall"
	"unsafe"
)

// Table is what one file says of its addresses. The zero value knows nothing.
type Table struct {
	image   []byte
	file    *elf.File
	entries []elf.Sym64
	names   []byte
	// order has the positions of the useful entries, by address.
	order []uint32
	lines lines
}

// InitReaders is for a program whose start has put off the initialisers of Go's packages for ELF and DWARF.
var InitReaders = func() {}

// Load returns an empty table for a file that it cannot read. The file stays mapped.
func Load(path string) *Table {
	InitReaders()
	t := &Table{image: mapFile(path)}
	var err error
	if t.file, err = elf.NewFile(bytes.NewReader(t.image)); err != nil || t.file.Class != elf.ELFCLASS64 {
		return &Table{}
	}
	if section := cmp.Or(t.file.SectionByType(elf.SHT_SYMTAB), t.file.SectionByType(elf.SHT_DYNSYM)); section != nil && int(section.Link) < len(t.file.Sections) {
		raw := t.contents(section)
		t.entries = unsafe.Slice((*elf.Sym64)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/elf.Sym64Size)
		t.names = t.contents(t.file.Sections[section.Link])
		t.index()
	}
	t.lines = t.readLines()
	return t
}

func mapFile(path string) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	var stat syscall.Stat_t
	if syscall.Fstat(fd, &stat) != nil {
		return nil
	}
	image, _ := syscall.Mmap(fd, 0, int(stat.Size), syscall.PROT_READ, syscall.MAP_PRIVATE)
	return image
}

// contents copies a section only if it is compressed.
func (t *Table) contents(s *elf.Section) []byte {
	switch size := uint64(len(t.image)); {
	case s == nil || s.Type == elf.SHT_NOBITS || s.Offset > size || s.FileSize > size-s.Offset:
		return nil
	case s.Flags&elf.SHF_COMPRESSED != 0:
		data, _ := s.Data()
		return data
	}
	return t.image[s.Offset:][:s.FileSize]
}

func (t *Table) name(entry *elf.Sym64) []byte {
	name, _, _ := bytes.Cut(t.names[min(int(entry.Name), len(t.names)):], []byte{0})
	return name
}

func (t *Table) index() {
	t.order = make([]uint32, 0, len(t.entries))
	for i := range t.entries {
		e := &t.entries[i]
		if kind := elf.ST_TYPE(e.Info); e.Shndx != uint16(elf.SHN_UNDEF) && e.Shndx < uint16(elf.SHN_LORESERVE) && e.Name != 0 && kind != elf.STT_TLS && kind != elf.STT_SECTION {
			t.order = append(t.order, uint32(i))
		}
	}
	// Of the names of one address the last is used: one with a size, and then the shortest.
	slices.SortFunc(t.order, func(i, j uint32) int {
		a, b := &t.entries[i], &t.entries[j]
		if a.Value != b.Value {
			return cmp.Compare(a.Value, b.Value)
		}
		return cmp.Or(cmp.Compare(min(a.Size, 1), min(b.Size, 1)), len(t.name(b))-len(t.name(a)))
	})
}

// Fixed reports that the file is loaded at the addresses that it states.
func (t *Table) Fixed() bool { return t.file != nil && t.file.Type == elf.ET_EXEC }

// farthest is how much code without symbols may come before the one that it is named by.
const farthest = 1 << 20

// Lookup names an address of the file.
func (t *Table) Lookup(address uint64) Symbol {
	next := sort.Search(len(t.order), func(i int) bool { return t.entries[t.order[i]].Value > address })
	if next > 0 {
		if e := &t.entries[t.order[next-1]]; address-e.Value < max(e.Size, 1) {
			return parse(string(t.name(e)))
		}
	}
	for _, i := range t.order[next:min(next+8, len(t.order))] {
		e := &t.entries[i]
		if s := parse(string(t.name(e))); s.Module != "" && e.Value-address < farthest {
			s.Near = true
			return s
		} else if e.Size > 0 {
			break
		}
	}
	return Symbol{}
}
