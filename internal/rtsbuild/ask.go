package rtsbuild

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// answers is abi.Probed: what no header says, and what has changed between patch releases.
type answers struct {
	version                                                    string
	narrowWrapperArguments, largeArraysPinned, breakpointUnits bool
}

func (a answers) initializer() string {
	return fmt.Sprintf("%q,%t,%t,%t", a.version, a.narrowWrapperArguments, a.largeArraysPinned, a.breakpointUnits)
}

// question is linked with the stock runtime. GHC shows the C stub of its wrapper.
const question = `{-# LANGUAGE MagicHash, UnboxedTuples #-}
import Foreign
import GHC.Exts
import GHC.IO

type Narrow = Int8 -> Int8 -> Int8 -> Int8 -> Int8 -> Int8 -> Int8 -> IO ()

foreign import ccall "wrapper" wrap :: Narrow -> IO (FunPtr Narrow)

main :: IO ()
main = print =<< IO (\s -> case newByteArray# 100000# s of (# t, a #) -> (# t, I# (isMutableByteArrayPinned# a) #))
`

// wrapperParameters counts the closure too.
const wrapperParameters = 1 + 7

var stubParameters = regexp.MustCompile(`\((StgStablePtr[^()]*HsInt8[^()]*)\)`)

func (b builder) askCompiler() (a answers, err error) {
	if err := b.write("Question.hs", []byte(question)); err != nil {
		return a, err
	}
	flags := []string{"-v0", "-package-env=-", "-ddump-foreign", "Question.hs"}
	if b.variant.IsDynamic() {
		flags = append(flags, "-dynamic")
	}
	dump, err := b.output(b.ghc.Path, flags...)
	if err != nil {
		return a, err
	}
	stub := stubParameters.FindSubmatch(dump)
	if stub == nil {
		return a, fmt.Errorf("GHC %s makes the stub of a wrapper in a way that Spindle does not know", b.ghc.Version)
	}
	pinned, err := b.output("./Question")
	return answers{
		version:                b.ghc.Version,
		narrowWrapperArguments: len(strings.Split(string(stub[1]), ",")) > wrapperParameters,
		largeArraysPinned:      string(pinned) == "1\n",
		breakpointUnits:        b.breakpointFields() > fieldsWithoutUnits,
	}, err
}

// cacheLine is what way.c aligns its padding to.
const cacheLine = 64

// stockCodeOffset is where in a cache line the stock runtime has a program's code start. It follows askCompiler.
func (b builder) stockCodeOffset(threaded bool) (uint64, error) {
	if b.variant != Static {
		return 0, nil
	}
	name := "Question"
	if threaded {
		name = "QuestionThreaded"
		if err := b.run(b.ghc.Path, "-v0", "-package-env=-", "-threaded", "Question.o", "-o", name); err != nil {
			return 0, err
		}
	}
	file, err := elf.Open(filepath.Join(b.root, name))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if text := file.Section(".text"); text == nil || text.Addralign < cacheLine {
		return 0, nil // it differs from program to program
	}
	return file.Entry % cacheLine, nil
}

// fieldsWithoutUnits is a module and an index for each of a breakpoint's two places.
const fieldsWithoutUnits = 4

// breakpointFields counts those of the constructor that GHCi makes of a breakpoint's
// operands. It is zero if there is no such constructor, or no GHCi that Spindle could run.
func (b builder) breakpointFields() uint32 {
	path, err := b.ghc.SharedLibrary("ghci", "")
	if err != nil {
		return 0
	}
	library, err := elf.Open(path)
	if err != nil {
		return 0
	}
	defer library.Close()
	symbols, _ := library.DynamicSymbols()
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return strings.HasSuffix(s.Name, "_EvalBreakpoint_con_info") })
	if i < 0 || int(symbols[i].Section) >= len(library.Sections) {
		return 0
	}
	// The info table lies just before the code, and starts with the number of pointers.
	var table [16]byte
	text := library.Sections[symbols[i].Section]
	if _, err := text.ReadAt(table[:], int64(symbols[i].Value-text.Addr)-int64(len(table))); err != nil {
		return 0
	}
	return binary.LittleEndian.Uint32(table[:])
}
