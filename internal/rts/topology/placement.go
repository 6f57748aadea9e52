package topology

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Policy is what the flags ask for.
type Policy struct {
	Pin   bool   // -qa
	NUMA  bool   // --numa
	Nodes uint64 // its mask
}

// AllNodes is the mask of a bare --numa. It includes the nodes past 63.
const AllNodes = ^uint64(0)

// system is what a Placement asks of the kernel.
type system struct {
	setAffinity func(host.Mask) error
	preferNode  func(*host.Arena, int) error
	warn        func(format string, args ...any)
}

// Placement is a capability.Placement. A capability's seat depends only on its number,
// so none moves when more are added, and any thread may call any method.
type Placement struct {
	system
	seats      []seat      // one for each CPU, in the order they are given out
	groups     []host.Mask // the CPUs of each node in use; nil without --numa
	everywhere host.Mask
	bindMemory bool

	warnedCrowded, warnedRefused atomic.Bool
}

type seat struct {
	cpu, node int
	mask      host.Mask // the CPU, or its whole node without -qa
	sibling   int       // how many CPUs of its core come before it
	turn      int       // its core's place in the node, if nodes take turns
}

// New plans for the running system. The calling thread must not be pinned yet.
func New(policy Policy) (*Placement, error) {
	allowed, err := host.Affinity()
	if err != nil {
		return nil, err
	}
	return plan(Read(host.ReadFile, allowed), policy, system{host.SetAffinity, (*host.Arena).PreferNode, host.Warn}), nil
}

func plan(m Machine, policy Policy, sys system) *Placement {
	p := &Placement{system: sys, bindMemory: policy.NUMA && m.NUMA}
	for _, group := range p.choose(m.Groups, policy) {
		var whole host.Mask
		for _, cpu := range slices.Concat(group.Cores...) {
			whole.Add(cpu)
			p.everywhere.Add(cpu)
		}
		if policy.NUMA {
			p.groups = append(p.groups, whole)
		}
		for i, core := range group.Cores {
			for sibling, cpu := range core {
				s := seat{cpu: cpu, node: group.Node, mask: whole, sibling: sibling}
				if policy.Pin {
					s.mask = nil
					s.mask.Add(cpu)
				}
				if policy.NUMA {
					s.turn = i
				}
				p.seats = append(p.seats, s)
			}
		}
	}
	slices.SortStableFunc(p.seats, func(a, b seat) int { return cmp.Or(a.sibling-b.sibling, a.turn-b.turn) })
	return p
}

// choose applies the mask of --numa.
func (p *Placement) choose(groups []Group, policy Policy) []Group {
	if !policy.NUMA || policy.Nodes == AllNodes {
		return groups
	}
	chosen := filter(groups, func(g Group) bool { return host.Mask{policy.Nodes}.Has(g.Node) })
	if len(chosen) == 0 {
		p.warn("--numa=%d names no node with a CPU that the program may use; using every node", policy.Nodes)
		return groups
	}
	return chosen
}

func (p *Placement) seatOf(capability int) *seat { return &p.seats[capability%len(p.seats)] }

// Add places a new capability's nursery.
func (p *Placement) Add(capability int, nursery *host.Arena) {
	if capability >= len(p.seats) && !p.warnedCrowded.Swap(true) {
		p.warn("more capabilities than CPUs to place them on (%d), so some share a CPU; lower -N", len(p.seats))
	}
	if !p.bindMemory {
		return
	}
	node := p.seatOf(capability).node
	if err := p.preferNode(nursery, node); err != nil && !p.warnedRefused.Swap(true) {
		p.warn("the system refused to keep the nursery of capability %d on NUMA node %d (%v); going on without that", capability, node, err)
	}
}

// Bind moves the calling thread to the capability's seat.
func (p *Placement) Bind(capability int) { p.confine(p.seatOf(capability).mask) }

// BindToNode moves it to one of the nodes in use. As on stock, they are counted
// from zero and around, and without --numa nothing happens.
func (p *Placement) BindToNode(node int) {
	if p.groups != nil {
		p.confine(p.groups[uint(node)%uint(len(p.groups))])
	}
}

// Unbind lets it run on any CPU in use. After a refusal it stays where it is,
// which only costs time.
func (p *Placement) Unbind() { _ = p.setAffinity(p.everywhere) }

func (p *Placement) confine(cpus host.Mask) {
	err := p.setAffinity(cpus)
	if err == nil {
		return
	}
	p.Unbind() // or it would stay on another capability's seat
	if !p.warnedRefused.Swap(true) {
		p.warn("the system refused to pin a thread to CPUs %v (%v); it runs unpinned", cpus.Members(), err)
	}
}
