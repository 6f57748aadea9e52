#include "go_asm.h"
#include "textflag.h"
#include "drain_amd64.h"

// func copyPlain(w *worker) (entry abi.Addr)
//
//	SI   the top of the stack, in words, so that a carry can push
//	R9   the lowest that it has been: what lies below was pushed long ago
//	R11  where the next old copy goes, and R12 the next survivor
//	R8   the copy, with the flags for its slots
TEXT ·copyPlain(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ w+0(FP), DI
	MOVQ worker_sp(DI), SI
	SHRQ $3, SI
	MOVQ SI, R9
	MOVQ worker_limit(DI), AX
	SHRQ $3, AX
	MOVQ AX, LOOP(loopState_limit)
	MOVQ OLD(0), R11
	MOVQ worker_survivor(DI), R12

// Nothing has fetched the objects of these slots.
older:
	LEAQ (SI*8), CX
	CMPQ CX, STACK_BASE
	JEQ  done
	DECQ R9
	SUBQ $(const_lookAhead*8+8), CX
	CMPQ CX, STACK_BASE
	JCS  pop
	MOVQ (CX), CX
	ANDQ $~const_slotFlags, CX
	MOVQ (CX), CX
	PREFETCHT0 (CX)
	JMP  pop

	PCALIGN $32
next:
	CMPQ SI, R9
	JEQ  older

pop:
	MOVQ -8(SI*8), BX
	DECQ SI
	READ_SLOT

route:
	MOVQ AX, CX
	SHRQ $const_zoneShift, CX
	CMPQ CX, $const_nurseryZone
	JNE  notNew
	FETCH_AROUND

read:
	MOVQ AX, R13
	ANDQ $~7, R13
	MOVQ (R13), DX
	TESTB $const_forwarded, DX
	JNE  moved
	CMPQ DX, LOOP(loopState_blackHole)
	JEQ  evaluated
	CLASSIFY(unusual)

plain:
	MEASURE
	CMPQ CX, $const_headerSize
	JEQ  noPointers

measured:
	CMPQ SI, LOOP(loopState_limit)
	JHI  other
	CMPQ R15, $const_smallObject
	JHI  sizeable
	UNLESS_AGES(promote)

age:
	LEAQ (R12)(R15*1), DX
	CMPQ DX, (worker_survivor+8)(DI)
	JHI  other
	TESTB $const_inOld, BX
	JNE  remember

aged:
	MOVQ R12, AX
	MOVQ R12, R8
	MOVQ DX, R12
	JMP  fits

promote:
	MOVL $const_slotFlags, R8

fill:
	MOVQ SCRAPS(const_topsAt, R15), DX
	CMPQ DX, SCRAPS(const_bottomsAt, R15)
	JNE  scrap

bump:
	LEAQ (R11)(R15*1), DX
	CMPQ DX, OLD(8)
	JHI  nextHole
	MOVQ R11, AX
	MOVQ DX, R11

promoted:
	ADDQ AX, R8
	COUNT_BY_ZONE

fits:
	COPY
	PREFETCHT0 256(AX)
	LEAQ const_forwarded(AX), DX
	CMPB worker_parallel(DI), $0
	JNE  claim
	MOVQ DX, (R13)

claimed:
	MOVQ (R10), DX
	ANDL $7, DX
	ORQ  AX, DX
	MOVQ DX, (R10)
	SUBQ $8, CX
	CMPQ CX, R14
	JLT  next
	JEQ  firstField

pushField:
	LEAQ (R8)(CX*1), DX
	MOVQ DX, (SI*8)
	MOVQ (R13)(CX*1), DX
	PREFETCHT0 (DX)
	IN_SPACES(DX, const_youngSpace, const_spaces-1)
	ADCQ $0, SI
	SUBQ $8, CX
	CMPQ CX, R14
	JGT  pushField

firstField:
	LEAQ (R8)(R14*1), BX
	LEAQ (AX)(R14*1), R10
	MOVQ (R13)(R14*1), AX
	JMP  route

notNew:
	CMPQ CX, worker_from(DI)
	JEQ  read
	IN_SPACES(AX, const_youngSpace, const_spaces-1)
	JCC  next
	JMP  other

evaluated:
	MOVQ const_headerSize(R13), AX
	TESTB $7, AX
	JEQ  other
	MOVQ AX, (R10)
	JMP  route

moved:
	ANDL $7, AX
	LEAQ -const_forwarded(DX)(AX*1), AX
	TESTB $const_inOld, BX
	JEQ  store
	SHRQ $const_spaceShift, DX
	CMPQ DX, $const_youngSpace
	JEQ  other

store:
	MOVQ AX, (R10)
	JMP  next


	COPY_REST

sizeable:
	MOVL $const_slotFlags, R8

sized:
	CMPQ R15, $const_maxFastSize
	JHI  other
	UNLESS_AGES(bump)
	JMP  age

// These two follow Cursor.Alloc within one block, and keep the count of promoted bytes.
scrap:
	SUBQ $8, DX
	MOVQ DX, SCRAPS(const_topsAt, R15)
	MOVQ (DX), AX
	ADDQ R15, worker_promoted(DI)
	JMP  promoted

nextHole:
	CMPQ R15, $const_smallObject
	JHI  other
	MOVQ OLD(const_nextHoleAt), DX
	CMPQ DX, OLD(const_lastHoleAt)
	JEQ  other
	MOVUPS (DX), X0
	ADDQ $16, DX
	MOVQ DX, OLD(const_nextHoleAt)
	MOVQ (16*const_holesAhead-16)(DX), DX
	PREFETCHT0 (DX)
	PREFETCHT0 56(DX)
	MOVQ R11, DX
	SUBQ worker_oldBooked(DI), DX
	ADDQ DX, worker_promoted(DI)
	MOVQ OLD(8), DX
	SUBQ R11, DX
	CMPQ DX, $16
	JCS  leave
	MOVQ SCRAPS(const_topsAt, DX), AX
	MOVQ R11, (AX)
	ADDQ $8, SCRAPS(const_topsAt, DX)

leave:
	MOVUPS X0, OLD(0)
	MOVQ X0, R11
	MOVQ R11, worker_oldBooked(DI)
	JMP  bump

// Another worker may have got there first, even before the header was copied.
claim:
	MOVQ (AX), AX
	TESTB $const_forwarded, AX
	JNE  lost
	LOCK
	CMPXCHGQ DX, (R13)
	JNE  lost
	LEAQ -const_forwarded(DX), AX
	JMP  claimed

// A cycle reads the survivor space from end to end, so that must have no gaps.
lost:
	LEAQ -const_forwarded(DX)(R15*1), DX
	CMPQ DX, R12
	JNE  other
	SUBQ R15, R12
	JMP  other

noPointers:
	CMPQ DX, LOOP(loopState_charCon)
	JEQ  char
	CMPQ DX, LOOP(loopState_intCon)
	JNE  measured
	MOVQ const_headerSize(R13), AX
	SUBQ $const_minSmallInt, AX
	CMPQ AX, $(const_maxSmallInt-const_minSmallInt)
	JHI  measured
	MOVQ LOOP(loopState_smallInts), DX
	JMP  small

char:
	MOVQ const_headerSize(R13), AX
	CMPQ AX, $const_maxSmallChar
	JHI  measured
	MOVQ LOOP(loopState_smallChars), DX

// The header with the forwarding bit is also the tagged pointer.
small:
	CMPB worker_parallel(DI), $0
	JNE  other
	IMULQ $(const_headerSize+8), AX
	LEAQ 1(DX)(AX*1), DX
	MOVQ DX, (R13)
	MOVQ DX, (R10)
	JMP  next

// The slot is old, and will point to a survivor.
remember:
	MOVQ (worker_agedSlots+8)(DI), AX
	CMPQ AX, (worker_agedSlots+16)(DI)
	JEQ  other
	MOVQ worker_agedSlots(DI), R8
	MOVQ R10, (R8)(AX*8)
	INCQ (worker_agedSlots+8)(DI)
	MOVQ R10, BX
	JMP  aged

unusual:
	RECLASSIFY(plain)
	CMPL CX, $const_bytesType
	JNE  variable
	MEASURE_BYTES
	JMP  measured

// One that grows old is cleaned before it is copied, and its slots are not eager.
variable:
	MOVQ (worker_loop+loopState_clean)(DI)(CX*8), AX
	MOVL $const_headerSize, R14
	CMPQ AX, $const_primitive
	JCS  other
	MEASURE
	JEQ  measured
	UNLESS_AGES(clean)
	JMP  measured

clean:
	CMPB worker_parallel(DI), $0
	JNE  other
	CMPQ SI, LOOP(loopState_limit)
	JHI  other
	MOVQ AX, (R13)
	MOVL $const_inOld, R8
	CMPQ R15, $const_smallObject
	JHI  sized
	JMP  fill

done:
	XORL BX, BX

other:
	SHLQ $3, SI
	MOVQ SI, worker_sp(DI)
	MOVQ R11, OLD(0)
	MOVQ R12, worker_survivor(DI)
	MOVQ BX, entry+8(FP)
	RET

// func prefetchCard(slots abi.Addr)
TEXT ·prefetchCard(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ slots+0(FP), AX
	MOVL $(const_cardSlots*8), CX

line:
	PREFETCHT0 -8(AX)(CX*1)
	SUBL $64, CX
	JGT  line
	PREFETCHT0 (AX)
	RET
