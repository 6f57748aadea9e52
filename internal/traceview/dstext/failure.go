package dstext

import (
	"regexp"
	"strings"
	"sync"
	"syscall"
	"unicode"
)

// maxFailure is how many words of an error are kept.
const maxFailure = 24

// The runtime reports an error as "PROGRAM: TEXT", or "PROGRAM: CALL: REASON" when
// the system refuses something. The program's name may be torn off by another
// thread's output, so errors are known by their text.
var (
	runtimeError = regexp.MustCompile(`^(internal error:|ASSERTION FAILED|[Oo]ut of memory|Heap exhausted|Stack space overflow|` +
		`stack overflow|heap overflow|<<loop>>|thread blocked indefinitely|failed to |[Uu]nable to |schedule: re-entered|lost signal|too many pending signals)`)
	windowsReason = regexp.MustCompile(`^[A-Z][\w ,'-]*\b(incorrect|invalid|denied|failed|insufficient|cannot|too small|enough|not supported)\b[\w ,'-]*\.`)

	posixReasons = sync.OnceValue(func() (reasons []string) {
		for errno := syscall.Errno(1); errno < 134; errno++ {
			reasons = append(reasons, errno.Error())
		}
		return reasons
	})
)

// failure returns the error that words start with, and how many words it took.
func failure(words []word) (text string, length int) {
	name, ok := strings.CutSuffix(words[0].text, ":")
	if !ok || len(words) < 2 || !strings.ContainsFunc(name, unicode.IsLetter) || name == "(taskCount" {
		return "", 0
	}
	line, _ := firstLine(words[2:min(len(words), maxFailure)])
	line = words[1 : 2+len(line)]
	text = join(line)
	if runtimeError.MatchString(text) {
		return text, 1 + len(line)
	}
	if reason := systemReason(text); reason != "" {
		return name + ": " + reason, 2 + strings.Count(reason, " ")
	}
	return "", 0
}

func systemReason(text string) string {
	if text == "" || !unicode.IsUpper(rune(text[0])) {
		return ""
	}
	longest := ""
	for _, r := range posixReasons() {
		if len(r) > len(longest) && len(text) >= len(r) && strings.EqualFold(text[:len(r)], r) {
			longest = text[:len(r)]
		}
	}
	if longest != "" {
		return longest
	}
	return windowsReason.FindString(text)
}

// Failure returns the error in one of the runtime's own messages, or "".
func Failure(message string) string {
	words := []word{{text: "runtime:"}}
	for text := range strings.FieldsSeq(message[:min(len(message), maxLabel)]) {
		words = append(words, word{text: text})
	}
	for i := range words {
		if text, length := failure(words[i:]); length > 0 {
			return text
		}
	}
	return ""
}
