package abi

// EachSlot calls visit with the address of every strong pointer in c, and
// srt with each static closure that c's code refers to. The collector has its
// own, faster walk; this one serves the verifier and other readers of the heap.
func (c Closure) EachSlot(visit func(slot Addr), srt func(Closure)) {
	run := func(from, n Addr) {
		for i := range n {
			visit(from + i*Word)
		}
	}
	application := func(header Addr) {
		fun, args, n := c.Application(header)
		visit(fun)
		function := fun.Closure().Untag()
		eachPointer(args, n, function.ArgBitmap(function.Info()), visit)
	}
	i := c.Info()
	t := i.Type()
	if (t.IsFun() || t.IsPlainThunk() || t == ThunkStatic) && i.HasSRT() {
		srt(i.SRT())
	}
	switch {
	case t == ByteArray, t == ThunkStatic:
	case t.IsPlainThunk():
		run(Addr(c)+ThunkHeaderSize, i.Ptrs())
	case t == ThunkSelector:
		run(Addr(c)+ThunkHeaderSize, 1)
	case t == PAP:
		application(PAPHeaderSize)
	case t == AP:
		application(APHeaderSize)
	case t.IsArray():
		run(Addr(c)+ArrayHeaderSize, c.Length())
	case t.IsSmallArray():
		run(Addr(c)+SmallArrayHeaderSize, c.Length())
	case t == StackType:
		eachFrameSlot(c.Stack().Sp, c.Stack().End(), visit, srt)
	case t == APStack:
		fun, frames, end := c.Frozen()
		visit(fun)
		eachFrameSlot(frames, end, visit, srt)
	case t == LogType:
		run(c.Field(0), i.Ptrs())
		run(c.Log().EntrySlots())
	default:
		run(c.Field(0), i.Ptrs())
	}
}

func eachPointer(from, n Addr, b Bitmap, visit func(Addr)) {
	for i := range n {
		if b.IsPointer(i) {
			visit(from + i*Word)
		}
	}
}

// EachSlot is that of a closure, for one frame.
func (f Frame) EachSlot(visit func(slot Addr), srt func(Closure)) {
	eachFrameSlot(Addr(f), Addr(f)+1, visit, srt)
}

func eachFrameSlot(from, end Addr, visit func(Addr), srt func(Closure)) {
	for f := Frame(from); Addr(f) < end; f = f.Next() {
		i := f.Info()
		b, payload := i.SmallBitmap(), f.Slot(1)
		switch i.Type() {
		case RetFun:
			visit(f.Slot(FunFrameFun))
			b, payload = f.Slot(FunFrameFun).Closure().Untag().Info().ArgBitmap(), f.Slot(FunFrameArgs)
		case RetBCO:
			visit(f.Slot(BytecodeFrameBCO))
			b, payload = f.Slot(BytecodeFrameBCO).Closure().BCO().Bitmap(), f.Slot(BytecodeFrameArgs)
		case RetBig:
			b = i.LargeBitmap()
		}
		eachPointer(payload, b.Words, b, visit)
		if i.HasSRT() {
			srt(i.SRT())
		}
	}
}
