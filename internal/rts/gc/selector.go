package gc

import "github.com/spindle-rts/spindle/internal/rts/abi"

// A selector thunk holds a whole record alive for the sake of one field.
// Programs such as span and lines run in constant space only because the
// collector performs the selection once the record is evaluated.

// selectorFuel bounds the nested selectors that are followed for one thunk.
// They are shortened when they are reached themselves, so a deeper nest unravels
// over several collections.
const selectorFuel = 64

// evacuateSelector turns the selector thunk q into an indirection and reports
// so, or keeps it and returns where it is.
func (w *worker) evacuateSelector(q abi.Closure, f fate, flags abi.Addr) (to abi.Closure, selected bool) {
	if w.parallel {
		// Two workers could otherwise tie selectors into a loop of indirections.
		w.team.pool.selectors.Acquire()
		defer w.team.pool.selectors.Release()
	}
	info := q.Info()
	if info&forwarded != 0 || info.Type() != abi.ThunkSelector || w.fateOf(q) != f {
		return 0, true // another worker has dealt with it
	}
	fuel := selectorFuel
	if field := w.selectFrom(q, info, &fuel); field != 0 && w.peek(field) != q && w.mayPointTo(field) {
		q.Field(0).SetClosure(field)
		q.SetInfo(abi.Sym.BlackHole)
		return 0, true
	}
	return w.keep(q, info, f, flags), false
}

// selectFrom returns the field that the selector q picks, or zero if its record
// is not evaluated.
func (w *worker) selectFrom(q abi.Closure, info abi.Info, fuel *int) abi.Closure {
	record := (abi.Addr(q) + abi.ThunkHeaderSize).Closure()
	for ; *fuel > 0 && record != 0; *fuel-- {
		record = w.peek(record)
		switch inner := w.infoOf(record); {
		case inner.Type().IsConstr():
			return record.Field(info.Layout()).Closure()
		case inner.Type() != abi.ThunkSelector:
			return 0
		default:
			*fuel--
			record = w.selectFrom(record, inner, fuel)
		}
	}
	return 0
}

// peek follows p to the newest copy of its value, without keeping anything.
func (w *worker) peek(p abi.Closure) abi.Closure {
	for {
		p = p.Untag()
		switch info := p.Info(); {
		case info&forwarded != 0:
			p = abi.Closure(info - forwarded)
		case info.Type() == abi.IndStatic, info.Type() == abi.BlackHole && w.resultOf(p) != 0:
			p = p.Indirectee()
		default:
			return p
		}
	}
}
