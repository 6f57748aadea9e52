package toolchain

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
)

// expandResponseFiles replaces each @FILE by the arguments in FILE. GHC learnt
// this only in 9.4, and the flags inside must be seen here in any case.
func expandResponseFiles(args []string) ([]string, error) {
	var expanded []string
	for i, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile || i > 0 && slices.Contains(flagsWithValue, args[i-1]) {
			expanded = append(expanded, arg)
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("the response file cannot be read: %w", err)
		}
		expanded = append(expanded, splitResponseFile(string(text))...)
	}
	return expanded, nil
}

// splitResponseFile follows the format of GCC and GHC: white space separates,
// either kind of quote groups, and a backslash escapes anything.
func splitResponseFile(text string) []string {
	var (
		args  []string
		word  []byte
		quote byte
	)
	endWord := func() {
		if len(word) > 0 {
			args, word = append(args, string(word)), nil
		}
	}
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && i+1 < len(text):
			i++
			word = append(word, text[i])
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0:
			word = append(word, b)
		case b == '\'' || b == '"':
			quote = b
		case b < unicode.MaxASCII && unicode.IsSpace(rune(b)):
			endWord()
		default:
			word = append(word, b)
		}
	}
	endWord()
	return args
}
