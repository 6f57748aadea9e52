package flags

import "strings"

// splitArgs divides argv between the program and the runtime.
func splitArgs(argv []string) (program, options []string) {
	program = make([]string, 0, len(argv))
	inside := false
	for i, arg := range argv {
		switch {
		case i == 0:
			program = append(program, arg)
		case arg == "--RTS":
			return append(program, argv[i+1:]...), options
		case arg == "--":
			// The program's own option parser needs to see this one too.
			return append(program, argv[i:]...), options
		case arg == "+RTS":
			inside = true
		case arg == "-RTS":
			inside = false
		case inside:
			options = append(options, arg)
		default:
			program = append(program, arg)
		}
	}
	return program, options
}

// splitWords divides GHCRTS or -with-rtsopts at ASCII white space. As on stock,
// quotes and backslashes are ordinary characters.
func splitWords(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || '\t' <= r && r <= '\r' })
}

// separateDebugLetters rewrites -DSs as -DS -Ds, so that each letter can have
// its own row in the table, and its own status.
func separateDebugLetters(args []string) []string {
	out := make([]string, 0, len(args))
	for _, arg := range args {
		letters, ok := strings.CutPrefix(arg, "-D")
		if !ok || letters == "" {
			out = append(out, arg)
			continue
		}
		for _, letter := range letters {
			out = append(out, "-D"+string(letter))
		}
	}
	return out
}
