package symbols

import (
	"bytes"
	"debug/elf"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Process names the addresses of the calling process. The zero value knows none until Refresh.
type Process struct {
	maps     []byte
	mappings []mapping // of files, by address
	own      *Table
	tables   map[string]*Table
}

// deleted follows the path of a file that is gone.
const deleted = " (deleted)"

type mapping struct {
	start, end uint64
	// base is where the file's first byte is mapped.
	base       uint64
	executable bool
	path       string
}

// Refresh looks at what is loaded. It makes no garbage unless the number of files has changed.
func (p *Process) Refresh() {
	fd, err := syscall.Open("/proc/self/maps", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = syscall.Close(fd) }()
	for p.maps = p.maps[:0]; ; {
		p.maps = slices.Grow(p.maps, 4096)
		n, _ := syscall.Read(fd, p.maps[len(p.maps):cap(p.maps)])
		if n <= 0 {
			break
		}
		p.maps = p.maps[:len(p.maps)+n]
	}
	if bytes.Count(p.maps, []byte(" /")) != len(p.mappings) {
		p.parse(string(p.maps))
	}
}

// parse reads lines of the form START-END PERMISSIONS OFFSET DEVICE INODE PATH.
func (p *Process) parse(maps string) {
	p.mappings = p.mappings[:0]
	var base uint64
	for line := range strings.Lines(maps) {
		numbers, file, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		fields := strings.Fields(strings.Replace(numbers, "-", " ", 1))
		if !isFile || len(fields) < 4 {
			continue
		}
		hex := func(i int) uint64 {
			n, _ := strconv.ParseUint(fields[i], 16, 64) // the kernel has written it
			return n
		}
		if hex(3) == 0 && (len(p.mappings) == 0 || p.mappings[len(p.mappings)-1].path != "/"+file) {
			base = hex(0)
		}
		p.mappings = append(p.mappings, mapping{hex(0), hex(1), base, strings.HasPrefix(fields[2], "r-x"), "/" + file})
	}
}

func (p *Process) mapping(address uint64) *mapping {
	i, found := slices.BinarySearchFunc(p.mappings, address, func(m mapping, address uint64) int {
		switch {
		case m.end <= address:
			return -1
		case m.start > address:
			return 1
		}
		return 0
	})
	if !found {
		return nil
	}
	return &p.mappings[i]
}

// IsCode reports whether the bytes from one address to another are all code of one file.
func (p *Process) IsCode(from, to uint64) bool {
	m := p.mapping(from)
	return m != nil && m.executable && from <= to && to <= m.end
}

// IsLoaded reports whether a word lies in a file.
func (p *Process) IsLoaded(address uint64) bool { return address%8 == 0 && p.mapping(address) != nil }

// Load reads the executable's table now, and not at the first Lookup.
func (p *Process) Load() {
	if p.own == nil {
		p.own, p.tables = Load(self), map[string]*Table{}
	}
}

// self serves even if the file has been replaced.
const self = "/proc/self/exe"

func (p *Process) table(file string) *Table {
	if p.Load(); p.tables[file] == nil {
		var name [4096]byte
		if n, _ := syscall.Readlink(self, name[:]); strings.TrimSuffix(string(name[:max(n, 0)]), deleted) == strings.TrimSuffix(file, deleted) {
			p.tables[file] = p.own
		}
	}
	if p.tables[file] == nil {
		p.tables[file] = Load(file)
	}
	return p.tables[file]
}

// Lookup names an address by its file if that has no symbol for it.
func (p *Process) Lookup(address uint64) (Symbol, Line) {
	m := p.mapping(address)
	if m == nil {
		return Symbol{}, Line{}
	}
	t := p.table(m.path)
	if t.file != nil && t.file.Type == elf.ET_DYN {
		address -= m.base
	}
	s := t.Lookup(address)
	if s.Name == "" {
		s.Name = "[" + path.Base(m.path) + "]"
	}
	return s, t.Line(address)
}
