package provenance

import (
	"strconv"
	"sync"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Entry is InfoProvEnt of rts/IPE.h. Its texts are C strings.
type Entry struct {
	words [max(entrySize/abi.Word, 1)]abi.Addr
}

func (e *Entry) field(offset int) *abi.Addr { return &e.words[offset/abi.Word] }
func (e *Entry) text(offset int) string     { return e.field(offset).CString() }

// Info is the info pointer that the entry describes.
func (e *Entry) Info() abi.Info { return abi.Info(*e.field(entryInfo)) }

// Module and Label name the binding that the entry's code belongs to.
func (e *Entry) Module() string { return e.text(entryModule) }
func (e *Entry) Label() string  { return e.text(entryLabel) }

// Location is the entry's place as FILE:SPAN, or "" if it has none.
func (e *Entry) Location() string {
	if file := e.text(entryFile); file != "" {
		return file + ":" + e.text(entrySpan)
	}
	return ""
}

// Texts are those of the entry's event in an eventlog, in order.
func (e *Entry) Texts() []string {
	closureType := strconv.Itoa(int(*e.field(entryClosureType)))
	if !closureTypeIsNumber {
		closureType = e.text(entryClosureType)
	}
	return []string{e.text(entryTableName), closureType, e.text(entryType), e.text(entryLabel), e.text(entryModule), e.Location()}
}

var warnOfCompression sync.Once

// Each calls f for the entries of the modules from first up to end.
func Each(first, end abi.Addr, f func(Entry)) {
	for module := first; module != end; module = (module + moduleNext).Load() {
		if has.ProvenanceTables && (module+moduleCompressed).Load() != 0 {
			warnOfCompression.Do(func() {
				host.Warn("this GHC compresses source locations, which Spindle cannot read; going on without them")
			})
			continue
		}
		for i := range (module + moduleCount).Load() {
			f(entryOf(module, i))
		}
	}
}

func entryOf(module, i abi.Addr) (e Entry) {
	record := module + moduleRecords + i*recordSize
	info := record + recordInfo
	if has.ProvenanceTables {
		record = (module + moduleRecords).Load() + i*recordSize
		info = (module + moduleInfos).Load() + i*abi.Word
	}
	setText := func(offset int, index abi.Addr) {
		*e.field(offset) = (module + moduleStrings).Load() + abi.Addr(*index.Uint32())
	}
	*e.field(entryInfo) = info.Load()
	setText(entryTableName, record+recordTableName)
	setText(entryType, record+recordType)
	setText(entryLabel, record+recordLabel)
	setText(entryFile, record+recordFile)
	setText(entrySpan, record+recordSpan)
	if closureTypeIsNumber {
		*e.field(entryClosureType) = abi.Addr(*(record + recordClosureType).Uint32())
	} else {
		setText(entryClosureType, record+recordClosureType)
	}
	if has.ProvenanceUnits {
		setText(entryUnit, module+moduleUnit)
		setText(entryModule, module+moduleName)
	} else {
		setText(entryModule, record+recordModule)
	}
	return e
}
