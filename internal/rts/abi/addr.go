// Package abi describes memory as GHC's object code and Spindle's Cmm see it:
// closures, info tables, stack frames and the register table. Sizes and offsets
// that GHC fixes come from layout_gen.go; the rest are Spindle's own, and reach
// Cmm and C through package gen.
package abi

import (
	"sync/atomic"
	"unsafe"
)

// Word is the size of a pointer in bytes.
const Word = 8

// Addr is an address outside Go's heap, or a word read from one.
type Addr uintptr

// At views the memory at a as a T.
func At[T any](a Addr) *T { return (*T)(unsafe.Pointer(a)) }

// AddrOf is the inverse of At. A Go object must be kept alive by other means.
func AddrOf[T any](p *T) Addr { return Addr(unsafe.Pointer(p)) }

// Slice views n values of type T that start at a.
func Slice[T any](a Addr, n int) []T { return unsafe.Slice((*T)(unsafe.Pointer(a)), n) }

func (a Addr) Load() Addr            { return *(*Addr)(unsafe.Pointer(a)) }
func (a Addr) Store(v Addr)          { *(*Addr)(unsafe.Pointer(a)) = v }
func (a Addr) Closure() Closure      { return *(*Closure)(unsafe.Pointer(a)) }
func (a Addr) SetClosure(c Closure)  { *(*Closure)(unsafe.Pointer(a)) = c }
func (a Addr) Byte() *uint8          { return (*uint8)(unsafe.Pointer(a)) }
func (a Addr) Uint32() *uint32       { return (*uint32)(unsafe.Pointer(a)) }
func (a Addr) Uint64() *uint64       { return (*uint64)(unsafe.Pointer(a)) }
func (a Addr) Bytes(n Addr) []byte   { return unsafe.Slice((*byte)(unsafe.Pointer(a)), n) }
func (a Addr) RoundUp(to Addr) Addr  { return (a + to - 1) &^ (to - 1) }
func (a Addr) relative(at Addr) Addr { return a + Addr(int32(*at.Uint32())) }

// CAS replaces the word at a if it still holds old.
func (a Addr) CAS(old, v Addr) bool {
	return atomic.CompareAndSwapUintptr((*uintptr)(unsafe.Pointer(a)), uintptr(old), uintptr(v))
}

// Move copies n bytes; the ranges may overlap.
func Move(dst, src, n Addr) { copy(dst.Bytes(n), src.Bytes(n)) }

// CString copies the NUL-terminated string at a. NULL gives "".
func (a Addr) CString() string { return string(a.CBytes()) }

// CBytes is CString without the copy.
func (a Addr) CBytes() []byte {
	n := Addr(0)
	for a != 0 && *(a + n).Byte() != 0 {
		n++
	}
	return a.Bytes(n)
}

// The address map. Each space has a fixed range, so that a pointer's space is a
// shift of its value. Ranges are mapped only as far as they are used, which
// keeps a program within `ulimit -v`.
//
// They lie where Linux puts nothing by itself: above 0x1555…, from which it maps downwards
// when the stack has no limit, and below 0x2aaa…, from which its legacy layout maps upwards.
// AddressSanitizer's shadow ends at 0x1000….
const (
	SpaceShift = 40
	SpaceSize  = 1 << SpaceShift

	OldBase    = 24 << SpaceShift
	YoungBase  = 25 << SpaceShift
	PinnedBase = 26 << SpaceShift
	LargeBase  = 27 << SpaceShift
	HeapEnd    = 28 << SpaceShift
	// TableBase starts the side tables, which hold no closures.
	TableBase = 32 << SpaceShift
	// GoTables is where Go's allocator keeps its own.
	GoTables = 34 << SpaceShift
)
