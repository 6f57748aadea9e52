#include "go_asm.h"
#include "textflag.h"
#include "drain_amd64.h"

#define WINDOW(index) (worker_loop+loopState_window)(DI)(index*8)

// Sets the zero flag if the static closure p is in the cache.
#define KNOWN(p, scratch) \
	MOVQ p, scratch; \
	ANDQ $((const_knownStatics-1)*8), scratch; \
	CMPQ p, (worker_loop+loopState_statics)(DI)(scratch*1)

#define MARK_WORD(p, word) \
	MOVQ p, CX; \
	SHRQ $(const_wordShift+6), CX; \
	MOVQ $const_markBias, word; \
	LEAQ (word)(CX*8), word

// Goes to then, unless the object's code refers to a static closure that is not in the cache.
#define NEEDS_NO_SRT(then) \
	CMPL CX, $const_firstFunType; \
	JCS  then; \
	MOVLQSX const_srtAt(DX), AX; \
	TESTQ AX, AX; \
	JEQ  then; \
	ADDQ DX, AX; \
	KNOWN(AX, CX); \
	JNE  other

#define MARK_BIT(p, bit) \
	MOVQ p, CX; \
	SHRQ $const_wordShift, CX; \
	XORL bit, bit; \
	BTSQ CX, bit

// Turns the object's bit in AX into those of all its words. DX gets the ones that belong in the next word of marks.
#define SPREAD_BIT MULQ (worker_loop+loopState_ones)(DI)(R15*1)

// func markPlain(w *worker) (entry abi.Addr)
//
//	SI   the top of the stack      R8, R9  the window's head and tail
//	R11  the object's mark word    R12     its bit
TEXT ·markPlain(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ w+0(FP), DI
	MOVQ worker_sp(DI), SI
	MOVQ LOOP(loopState_head), R8
	MOVQ LOOP(loopState_tail), R9

queued:
	LEAQ const_windowSize(R8), CX
	CMPQ R9, CX
	JAE  take

	PCALIGN $32
// The window has room.
next:
	CMPQ SI, STACK_BASE
	JEQ  stackEmpty
	SUBQ $8, SI
	MOVQ (SI), BX
	READ_SLOT

look:
	CMPQ R8, LOOP(loopState_stopAt)
	JGE  outOfFuel
	MOVQ AX, CX
	SHRQ $const_spaceShift, CX
	CMPQ CX, $const_oldSpace
	JNE  notOld
	LEAQ const_behind(AX), CX
	SUBQ LOOP(loopState_last), CX
	CMPQ CX, $const_nearby
	JCC  far
	DECQ LOOP(loopState_stopAt)

old:
	MOVQ AX, LOOP(loopState_last)
	PREFETCHT0 const_lookAround(AX)
	MOVQ AX, R13
	ANDQ $~7, R13
	MARK_WORD(AX, R11)
	MARK_BIT(AX, R12)
	TESTQ R12, (R11)
	JNE  next
	MOVQ R13, CX
	SHRQ $const_blockShift, CX
	MOVQ $const_blockBias, DX
	CMPB const_noticeAt(DX)(CX*8), $0
	JNE  other
	MOVQ (R13), DX
	CLASSIFY(unusual)

classified:
	NEEDS_NO_SRT(plain)

plain:
	MEASURE

measured:
	CMPQ R15, $const_maxFastSize
	JHI  other
	CMPQ SI, worker_limit(DI)
	JHI  other
	MOVQ worker_marked(DI), R10
	CMPQ R10, worker_nextPoll(DI)
	JHI  other
	MOVQ R12, AX
	SPREAD_BIT
	CMPB worker_parallel(DI), $0
	JNE  claim
	ORQ  AX, (R11)
	ORQ  DX, 8(R11)

claimed:
	ADDQ R15, R10
	MOVQ R10, worker_marked(DI)
	SUBQ $8, CX
	CMPQ CX, R14
	JLT  next
	JEQ  firstField

pushField:
	LEAQ const_slotFlags(R13)(CX*1), DX
	MOVQ DX, (SI)
	ADDQ $8, SI
	SUBQ $8, CX
	CMPQ CX, R14
	JGT  pushField

firstField:
	LEAQ const_slotFlags(R13)(R14*1), BX
	LEAQ (R13)(R14*1), R10
	MOVQ (R13)(R14*1), AX
	JMP  look

far:
	PREFETCHT0 (AX)
	PREFETCHT0 24(AX)                  // its fields may be in the next cache line
	MARK_WORD(AX, R11)
	PREFETCHT0 (R11)

enqueue:
	MOVQ R9, CX
	ANDQ $(const_windowSize-1), CX
	MOVQ BX, WINDOW(CX)
	INCQ R9
	JMP  queued

notOld:
	CMPQ CX, $const_youngSpace
	JEQ  young
	ANDQ $~7, AX
	KNOWN(AX, CX)
	JEQ  next
	PREFETCHT0 (AX)
	JMP  enqueue

stackEmpty:
	CMPQ R8, R9
	JEQ  done
	LEAQ const_starved(R8), CX
	CMPQ R9, CX
	JHI  take
	CMPQ R8, LOOP(loopState_stopAt)
	JGE  done
	SUBQ $const_missWork, LOOP(loopState_stopAt)
	JMP  dequeue

take:
	CMPQ R8, LOOP(loopState_stopAt)
	JGE  done

dequeue:
	MOVQ R8, CX
	ANDQ $(const_windowSize-1), CX
	MOVQ WINDOW(CX), BX
	INCQ R8
	READ_SLOT
	MOVQ AX, CX
	SHRQ $const_spaceShift, CX
	CMPQ CX, $const_oldSpace
	JEQ  old
	CMPQ CX, $const_youngSpace
	JEQ  young
	JMP  other

// CMPXCHG needs AX, and the entry is no longer needed.
claim:
	MOVQ AX, X0
	MOVQ (R11), AX

claimAgain:
	TESTQ R12, AX
	JNE  next
	MOVQ X0, BX
	ORQ  AX, BX
	LOCK
	CMPXCHGQ BX, (R11)
	JNE  claimAgain
	TESTQ DX, DX
	JEQ  claimed
	LOCK
	ORQ  DX, 8(R11)
	JMP  claimed

unusual:
	RECLASSIFY(classified)
	CMPQ DX, LOOP(loopState_blackHole)
	JNE  bytes
	MOVQ const_headerSize(R13), AX
	TESTB $7, AX
	JEQ  other
	MOVQ AX, CX
	SHRQ $const_spaceShift, CX
	CMPQ CX, $const_youngSpace
	JEQ  other
	MOVQ AX, (R10)
	JMP  look

bytes:
	CMPL CX, $const_bytesType
	JNE  other
	MEASURE_BYTES
	JMP  measured

// With a small heap, most of a major collection is the copying of young objects. R11 is the run
// to copy to, and R12 the flags for the copy's slots.
young:
	CMPB worker_stepping(DI), $0
	JNE  next
	CMPB worker_parallel(DI), $0
	JNE  other
	MOVQ AX, CX
	SHRQ $const_zoneShift, CX
	CMPQ CX, worker_from(DI)
	JEQ  read
	CMPQ CX, $const_nurseryZone
	JNE  other
	FETCH_AROUND

read:
	MOVQ AX, R13
	ANDQ $~7, R13
	MOVQ (R13), DX
	TESTB $const_forwarded, DX
	JNE  moved
	CMPQ DX, LOOP(loopState_blackHole)
	JEQ  evaluated
	MOVBLZX const_typeAt(DX), CX
	MOVBLZX OFFSET_OF(CX), R14
	TESTL R14, R14
	JEQ  other
	CMPQ DX, LOOP(loopState_intCon)
	JEQ  int
	CMPQ DX, LOOP(loopState_charCon)
	JEQ  other
	NEEDS_NO_SRT(copy)

copy:
	MEASURE
	CMPQ R15, $const_smallObject
	JHI  other
	CMPQ SI, worker_limit(DI)
	JHI  other
	UNLESS_AGES(promote)
	TESTB $const_inOld, BX
	JNE  other
	LEAQ worker_survivor(DI), R11
	XORL R12, R12
	JMP  bump

promote:
	LEAQ worker_old(DI), R11
	MOVL $const_slotFlags, R12
	MOVQ SCRAPS(const_topsAt, R15), DX
	CMPQ DX, SCRAPS(const_bottomsAt, R15)
	JNE  other

bump:
	MOVQ (R11), AX
	LEAQ (AX)(R15*1), DX
	CMPQ DX, 8(R11)
	JHI  other
	MOVQ DX, (R11)
	COPY
	COUNT_BY_ZONE
	LEAQ const_forwarded(AX), DX
	MOVQ DX, (R13)
	MOVQ (R10), DX
	ANDL $7, DX
	ORQ  AX, DX
	MOVQ DX, (R10)
	ADDQ AX, R12
	JMP  copyFields

copyField:
	SUBQ $8, CX
	LEAQ (R12)(CX*1), DX
	MOVQ DX, (SI)
	ADDQ $8, SI
	MOVQ (R13)(CX*1), DX
	PREFETCHT0 (DX)

copyFields:
	CMPQ CX, R14
	JHI  copyField
	CMPQ R12, AX
	JEQ  next
	MOVQ AX, R13
	MARK_WORD(R13, R11)
	MARK_BIT(R13, AX)
	SPREAD_BIT
	ORQ  AX, (R11)
	ORQ  DX, 8(R11)
	JMP  next

	COPY_REST

int:
	MOVQ const_headerSize(R13), AX
	SUBQ $const_minSmallInt, AX
	CMPQ AX, $(const_maxSmallInt-const_minSmallInt)
	JHI  copy
	JMP  other

evaluated:
	MOVQ const_headerSize(R13), AX
	TESTB $7, AX
	JEQ  other
	MOVQ AX, (R10)
	JMP  look

moved:
	MOVQ DX, CX
	SHRQ $const_spaceShift, CX
	CMPQ CX, $const_youngSpace
	JNE  store
	TESTB $const_inOld, BX
	JNE  other

store:
	MOVQ (R10), AX
	ANDL $7, AX
	LEAQ -const_forwarded(DX)(AX*1), AX
	MOVQ AX, (R10)
	JMP  next

outOfFuel:
	MOVQ BX, (SI)
	ADDQ $8, SI

done:
	XORL BX, BX

other:
	MOVQ SI, worker_sp(DI)
	MOVQ R8, LOOP(loopState_head)
	MOVQ R9, LOOP(loopState_tail)
	MOVQ BX, entry+8(FP)
	RET
