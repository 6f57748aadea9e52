// Package adopt reaches into Go's runtime. It is apart from gohost because
// whatever imports it links only with -checklinkname=0.
package adopt

import _ "unsafe" // for go:linkname

//go:linkname pollerStarted runtime.netpollInited
var pollerStarted uint32

//go:linkname pollerWoken runtime.netpollWakeSig
var pollerWoken uint32

// WithoutPoller keeps Go from ever opening a descriptor, which a daemon could close,
// a fork would share, and a closed stdin would be replaced by. Go polls nothing once
// it takes its poller to be started and woken. Its only timer is its scavenger's,
// which then waits by spinning, briefly, after one of the rare collections of Go's.
func WithoutPoller() { pollerStarted, pollerWoken = 1, 1 }

// EnableCollector is the part of Go's start that internal/rtsbuild puts off. It must be called once,
// before the first collection.
//
//go:linkname EnableCollector runtime.gcenable
func EnableCollector()
