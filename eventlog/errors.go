package eventlog

import "strconv"

// FormatError says that a file is not an eventlog, or is damaged from Offset on.
type FormatError struct {
	Offset int64
	Cause  string
}

func (e *FormatError) Error() string {
	return "byte " + strconv.FormatInt(e.Offset, 10) + ": " + e.Cause
}

// CutError says that a file stops before its end marker. The events read until
// then are whole, so most callers make it a warning.
type CutError struct {
	// Offset is where the last whole event ends.
	Offset int64
}

func (e *CutError) Error() string {
	return "the log is cut short after byte " + strconv.FormatInt(e.Offset, 10) + ": the program was killed or is still running, or the copy is incomplete"
}
