package host

import "runtime"

// Processors is the number of processors that the program may use.
func Processors() int { return runtime.NumCPU() }
