package collect

import (
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/gc"
)

// roots is a Driver as a gc.World.
type roots Driver

func (d *Driver) roots() *roots { return (*roots)(d) }

func (r *roots) Roots(visitor func(int) gc.Visitor, major bool) {
	r.set.QueueRoots(visitor, major)
	r.threads.Roots(visitor(-1))
	r.set.TaskRoots(visitor(-1))
}

func (r *roots) OldRoots(v gc.Visitor, n int, restart bool) (visited int) {
	for _, c := range r.set.All() {
		visited += c.Queue.OldRoots(v, n-visited, restart)
	}
	return visited
}

func (r *roots) Traced(collector *gc.Collector) {
	for _, c := range r.set.All() {
		conc.Of(c).PruneSparks(collector)
	}
}

func (r *roots) Recruit(n int) { r.set.World.Recruit(n) }
