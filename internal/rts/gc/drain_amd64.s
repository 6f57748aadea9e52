// See drain.go. Registers that both loops share:
//
//	DI  the worker    SI   its stack pointer    R8, R9  the window's head and tail
//	BX  the entry     R10  its slot             AX      the pointer in the slot
//	R13 its object    DX   its info pointer

#include "go_asm.h"
#include "textflag.h"

#define LOOP(field) (worker_loop+field)(DI)
#define WINDOW(index) (worker_loop+loopState_window)(DI)(index*8)
#define VISITS(index) (worker_loop+loopState_visits)(DI)(index*1)
#define STACK_BASE worker_stack(DI)

#define ENTER \
	MOVQ w+0(FP), DI; \
	MOVQ worker_sp(DI), SI; \
	MOVQ LOOP(loopState_head), R8; \
	MOVQ LOOP(loopState_tail), R9

#define LEAVE \
	MOVQ SI, worker_sp(DI); \
	MOVQ R8, LOOP(loopState_head); \
	MOVQ R9, LOOP(loopState_tail); \
	MOVQ BX, entry+8(FP); \
	RET

#define READ_SLOT \
	MOVQ BX, R10; \
	ANDQ $~const_slotFlags, R10; \
	MOVQ (R10), AX

#define POP \
	SUBQ $8, SI; \
	MOVQ (SI), BX; \
	READ_SLOT

#define ENQUEUE \
	MOVQ R9, CX; \
	ANDQ $(const_windowSize-1), CX; \
	MOVQ BX, WINDOW(CX); \
	INCQ R9

#define DEQUEUE \
	MOVQ R8, CX; \
	ANDQ $(const_windowSize-1), CX; \
	MOVQ WINDOW(CX), BX; \
	INCQ R8; \
	READ_SLOT

// Sets the carry flag if p is in one of n spaces from first on. It destroys p.
#define IN_SPACES(p, first, n) \
	SHRQ $const_spaceShift, p; \
	SUBQ $(first), p; \
	CMPQ p, $(n)

// Leaves the type in CX, and in R14 where the pointers start, or zero.
#define CLASSIFY \
	MOVBLZX const_typeAt(DX), CX; \
	MOVBLZX (worker_loop+loopState_offsets)(DI)(CX*1), R14

// Leaves the size in R15, and in end where the pointers end.
#define MEASURE(end) \
	MOVL const_layoutAt(DX), end; \
	LEAQ (R14)(end*8), end; \
	MOVL (const_layoutAt+4)(DX), R15; \
	LEAQ (end)(R15*8), R15

#define MEASURE_BYTES \
	MOVQ const_headerSize(R13), R15; \
	ADDQ $(const_bytesHeaderSize+7), R15; \
	ANDQ $~7, R15

// For the new object in AX. The rare part is FETCH_REGION. They destroy CX and DX.
#define FETCH_AROUND \
	MOVQ AX, DX; \
	SHRQ $const_regionShift, DX; \
	ANDL $(const_regions-1), DX; \
	MOVBLZX VISITS(DX), CX; \
	INCB VISITS(DX); \
	CMPL CX, $1; \
	JEQ  fetchRegion; \
fetched: \
	PREFETCHT0 const_lookAround(AX); \
	PREFETCHT0 (const_lookAround+64)(AX); \
	PREFETCHT0 -const_lookAround(AX); \
	PREFETCHT0 (-const_lookAround-64)(AX)

#define FETCH_REGION \
fetchRegion: \
	MOVQ AX, DX; \
	ANDQ $-(1<<const_regionShift), DX; \
fetchLines: \
	PREFETCHT0 (DX); \
	PREFETCHT0 64(DX); \
	PREFETCHT0 128(DX); \
	PREFETCHT0 192(DX); \
	ADDQ $256, DX; \
	TESTL $((1<<const_regionShift)-1), DX; \
	JNE  fetchLines; \
	JMP  fetched

// Goes to then if the new object in AX is promoted at once. It destroys CX.
#define UNLESS_AGEING(then) \
	TESTB $const_eager, BX; \
	JNE  then; \
	MOVQ AX, CX; \
	SUBQ worker_ageFrom(DI), CX; \
	CMPQ CX, worker_ageSpan(DI); \
	JCC  then

// Copies R15 bytes from R13 to AX. The rare part is COPY_REST. They destroy DX.
#define COPY \
	MOVUPS (R13), X0; \
	MOVUPS -16(R13)(R15*1), X1; \
	MOVUPS X0, (AX); \
	MOVUPS X1, -16(AX)(R15*1); \
	CMPQ R15, $32; \
	JHI  copyRest; \
copied:

#define COPY_REST \
copyRest: \
	LEAQ -32(R15), DX; \
copyMore: \
	MOVUPS (R13)(DX*1), X0; \
	MOVUPS X0, (AX)(DX*1); \
	SUBQ $16, DX; \
	JGT  copyMore; \
	JMP  copied

#define COUNT_BY_ZONE \
	MOVQ R13, DX; \
	SHRQ $const_zoneShift, DX; \
	ADDQ R15, (worker_copiedFrom-const_nurseryZone*8)(DI)(DX*8)

// func copyPlain(w *worker) (entry abi.Addr)
// R11 is the run to copy to, and R12 the flags for the copy's slots.
TEXT ·copyPlain(SB), NOSPLIT|NOFRAME, $0-16
	ENTER

next:
	CMPQ SI, STACK_BASE
	JEQ  stackEmpty
	LEAQ const_copyWindow(R8), CX
	CMPQ R9, CX
	JAE  take
	POP
	PREFETCHT0 (AX)
	ENQUEUE
	JMP  next

stackEmpty:
	CMPQ R8, R9
	JEQ  done

take:
	DEQUEUE
	MOVQ AX, CX
	SHRQ $const_zoneShift, CX
	LEAQ worker_old(DI), R11
	MOVL $const_slotFlags, R12
	CMPQ CX, $const_nurseryZone
	JNE  notNew
	FETCH_AROUND
	UNLESS_AGEING(read)
	TESTB $const_inOld, BX
	JNE  remember

age:
	LEAQ worker_survivor(DI), R11
	XORL R12, R12

read:
	MOVQ AX, R13
	ANDQ $~7, R13
	MOVQ (R13), DX
	TESTB $const_forwarded, DX
	JNE  moved
	CLASSIFY
	TESTL R14, R14
	JEQ  unusual
	MEASURE(CX)
	CMPQ CX, $const_headerSize
	JEQ  noPointers

measured:
	CMPQ R15, $const_maxFastSize
	JHI  other
	CMPQ SI, worker_limit(DI)
	JHI  other
	TESTL R12, R12
	JEQ  bump
	CMPQ R15, $const_smallObject
	JHI  bump
	MOVQ const_topsAt(R11)(R15*1), DX
	CMPQ DX, const_bottomsAt(R11)(R15*1)
	JNE  scrap

bump:
	MOVQ (R11), AX                     // from here on, the copy
	LEAQ (AX)(R15*1), DX
	CMPQ DX, 8(R11)
	JHI  nextHole

fits:
	COPY
	CMPB worker_parallel(DI), $0
	JNE  claim
	LEAQ const_forwarded(AX), DX
	MOVQ DX, (R13)

claimed:
	COUNT_BY_ZONE
	ADDQ AX, R15
	MOVQ R15, (R11)
	PREFETCHT0 256(R15)
	MOVQ (R10), DX
	ANDL $7, DX
	ORQ  AX, DX
	MOVQ DX, (R10)
	CMPQ CX, R14
	JEQ  next
	ADDQ AX, R12

pushField:
	SUBQ $8, CX
	LEAQ (R12)(CX*1), DX
	MOVQ DX, (SI)
	MOVQ (R13)(CX*1), DX
	LEAQ 8(SI), R15
	IN_SPACES(DX, const_youngSpace, const_spaces-1)
	CMOVQCS R15, SI
	CMPQ CX, R14
	JHI  pushField
	JMP  next

	FETCH_REGION

	COPY_REST

// These two follow Cursor.Alloc within one block, and keep the count of promoted bytes.
scrap:
	SUBQ $8, DX
	MOVQ DX, const_topsAt(R11)(R15*1)
	MOVQ (DX), AX
	ADDQ R15, worker_promoted(DI)
	LEAQ LOOP(loopState_scrap), R11
	JMP  fits

nextHole:
	TESTL R12, R12
	JEQ  other
	CMPQ R15, $const_smallObject
	JHI  other
	MOVQ const_nextHoleAt(R11), DX
	CMPQ DX, const_lastHoleAt(R11)
	JEQ  other
	MOVUPS (DX), X0
	ADDQ $16, DX
	MOVQ DX, const_nextHoleAt(R11)
	MOVQ (16*const_holesAhead-16)(DX), DX
	PREFETCHT0 (DX)
	PREFETCHT0 56(DX)
	MOVQ AX, DX
	SUBQ worker_oldBooked(DI), DX
	ADDQ DX, worker_promoted(DI)
	MOVQ 8(R11), DX
	SUBQ AX, DX
	CMPQ DX, $16
	JCS  leave
	MOVQ R12, X1
	MOVQ const_topsAt(R11)(DX*1), R12
	MOVQ AX, (R12)
	ADDQ $8, const_topsAt(R11)(DX*1)
	MOVQ X1, R12

leave:
	MOVUPS X0, (R11)
	MOVQ X0, worker_oldBooked(DI)
	JMP  bump

// Another worker may have got there first, even before the header was copied.
claim:
	LEAQ const_forwarded(AX), DX
	MOVQ (AX), AX
	TESTB $const_forwarded, AX
	JNE  other
	LOCK
	CMPXCHGQ DX, (R13)
	JNE  other
	LEAQ -const_forwarded(DX), AX
	JMP  claimed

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

// The slot is likely to point to a survivor. The next collection passes over it if not.
remember:
	MOVQ (worker_agedSlots+8)(DI), CX
	CMPQ CX, (worker_agedSlots+16)(DI)
	JEQ  full
	MOVQ worker_agedSlots(DI), DX
	MOVQ R10, (DX)(CX*8)
	INCQ (worker_agedSlots+8)(DI)
	MOVQ R10, BX
	JMP  age

full:
	DECQ R8
	JMP  done

notNew:
	CMPQ CX, worker_from(DI)
	JEQ  read
	JMP  other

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

unusual:
	CMPQ DX, LOOP(loopState_blackHole)
	JNE  bytes
	MOVQ const_headerSize(R13), AX
	TESTB $7, AX
	JEQ  other
	MOVQ AX, (R10)
	MOVQ AX, CX
	IN_SPACES(CX, const_youngSpace, const_spaces-1)
	JCC  next
	PREFETCHT0 (AX)
	ENQUEUE
	JMP  next

bytes:
	CMPL CX, $const_bytesType
	JNE  variable
	MEASURE_BYTES
	XORL CX, CX
	JMP  measured

// One that grows old is cleaned before it is copied, and its slots are not eager.
variable:
	MOVQ (worker_loop+loopState_clean)(DI)(CX*8), R15
	CMPQ R15, $const_primitive
	JCS  other
	JEQ  fields
	TESTL R12, R12
	JEQ  fields
	CMPB worker_parallel(DI), $0
	JNE  other
	MOVQ R15, (R13)
	MOVL $const_inOld, R12

fields:
	MOVL $const_headerSize, R14
	MEASURE(CX)
	JMP  measured

done:
	XORL BX, BX

other:
	LEAVE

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

// The bits of the object's words go to R12, and those that belong in the next word of marks to DX.
#define MARK_BITS \
	MOVQ R15, CX; \
	SHRQ $const_wordShift, CX; \
	XORL R12, R12; \
	BTSQ CX, R12; \
	DECQ R12; \
	MOVQ R13, CX; \
	SHRQ $const_wordShift, CX; \
	MOVQ R12, DX; \
	SHLQ CX, R12; \
	ROLQ CX, DX; \
	XORQ R12, DX

// func markPlain(w *worker) (entry abi.Addr)
// R11 is the object's mark word.
TEXT ·markPlain(SB), NOSPLIT|NOFRAME, $0-16
	ENTER

next:
	CMPQ SI, STACK_BASE
	JEQ  stackEmpty
	LEAQ const_windowSize(R8), CX
	CMPQ R9, CX
	JAE  take
	POP
	LEAQ -(const_lookAhead*16)(SI), CX  // deep in the stack, the slots have left the cache too
	CMPQ CX, STACK_BASE
	CMOVQCS SI, CX
	MOVQ (CX), CX
	PREFETCHT0 (CX)

look:
	MOVQ AX, CX
	SHRQ $const_spaceShift, CX
	CMPQ CX, $const_oldSpace
	JNE  notOld
	PREFETCHT0 (AX)
	PREFETCHT0 24(AX)                  // its fields may be in the next cache line
	MARK_WORD(AX, R11)
	PREFETCHT0 (R11)
	ENQUEUE
	JMP  next

notOld:
	ANDQ $~7, AX
	KNOWN(AX, CX)
	JEQ  next
	PREFETCHT0 (AX)
	ENQUEUE
	JMP  next

stackEmpty:
	CMPQ R8, R9
	JEQ  done
	LEAQ const_starved(R8), CX
	CMPQ R9, CX
	JHI  take
	CMPQ R8, LOOP(loopState_stopAt)
	JGE  done
	DEQUEUE
	LEAQ const_nearby(AX), CX
	SUBQ LOOP(loopState_last), CX
	MOVQ AX, LOOP(loopState_last)
	PREFETCHT0 const_lookAround(AX)
	CMPQ CX, $(2*const_nearby)
	JCS  taken
	SUBQ $const_missWork, LOOP(loopState_stopAt)
	JMP  taken

take:
	CMPQ R8, LOOP(loopState_stopAt)
	JGE  done
	DEQUEUE

taken:
	MOVQ AX, R13
	ANDQ $~7, R13
	SHRQ $const_spaceShift, AX
	CMPQ AX, $const_oldSpace
	JNE  young
	MARK_WORD(R13, R11)
	MOVQ R13, CX
	SHRQ $const_wordShift, CX
	MOVQ (R11), AX
	BTQ  CX, AX
	JCS  next
	MOVQ R13, CX
	SHRQ $const_blockShift, CX
	MOVQ $const_blockBias, R12
	LEAQ (R12)(CX*8), R12
	MOVQ (R13), DX
	CMPB const_noticeAt(R12), $0
	JNE  other
	CLASSIFY
	TESTL R14, R14
	JEQ  unusual
	NEEDS_NO_SRT(plain)

plain:
	MEASURE(AX)

measured:
	CMPQ R15, $const_maxFastSize
	JHI  other
	CMPQ SI, worker_limit(DI)
	JHI  other
	MOVQ worker_marked(DI), R10
	CMPQ R10, worker_nextPoll(DI)
	JHI  other

	MARK_BITS
	CMPB worker_parallel(DI), $0
	JNE  claim
	ORQ  R12, (R11)
	TESTQ DX, DX
	JEQ  claimed
	ORQ  DX, 8(R11)

claimed:
	ADDQ R15, R10
	MOVQ R10, worker_marked(DI)
	CMPQ AX, R14
	JEQ  next

pushField:
	SUBQ $8, AX
	LEAQ const_slotFlags(R13)(AX*1), DX
	MOVQ DX, (SI)
	ADDQ $8, SI
	CMPQ AX, R14
	JHI  pushField
	JMP  next

// CMPXCHG needs AX, and the entry is no longer needed.
claim:
	MOVQ AX, X0
	MOVQ (R11), AX

claimAgain:
	BTQ  CX, AX
	JCS  next
	MOVQ AX, BX
	ORQ  R12, BX
	LOCK
	CMPXCHGQ BX, (R11)
	JNE  claimAgain
	MOVQ X0, AX
	TESTQ DX, DX
	JEQ  claimed
	LOCK
	ORQ  DX, 8(R11)
	JMP  claimed

unusual:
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
	XORL AX, AX
	JMP  measured

// With a small heap, most of a major collection is the copying of young objects. R11 is the run
// to copy to, and R12 the flags for the copy's slots.
young:
	CMPB worker_stepping(DI), $0
	JNE  other
	CMPB worker_parallel(DI), $0
	JNE  other
	LEAQ worker_old(DI), R11
	MOVL $const_slotFlags, R12
	MOVQ R13, CX
	SHRQ $const_zoneShift, CX
	CMPQ CX, worker_from(DI)
	JEQ  read
	CMPQ CX, $const_nurseryZone
	JNE  other
	MOVQ R13, AX
	FETCH_AROUND
	UNLESS_AGEING(read)
	TESTB $const_inOld, BX
	JNE  other
	LEAQ worker_survivor(DI), R11
	XORL R12, R12

read:
	MOVQ (R13), DX
	TESTB $const_forwarded, DX
	JNE  moved
	CLASSIFY
	TESTL R14, R14
	JEQ  evaluated
	CMPQ DX, LOOP(loopState_intCon)
	JEQ  int
	CMPQ DX, LOOP(loopState_charCon)
	JEQ  other
	NEEDS_NO_SRT(copy)

copy:
	MEASURE(CX)
	CMPQ R15, $const_smallObject
	JHI  other
	CMPQ SI, worker_limit(DI)
	JHI  other
	TESTL R12, R12
	JEQ  bump
	MOVQ const_topsAt(R11)(R15*1), DX
	CMPQ DX, const_bottomsAt(R11)(R15*1)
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

copyFields:
	CMPQ CX, R14
	JHI  copyField
	CMPQ R12, AX
	JEQ  next
	MOVQ AX, R13
	MARK_WORD(R13, R11)
	MARK_BITS
	ORQ  R12, (R11)
	TESTQ DX, DX
	JEQ  next
	ORQ  DX, 8(R11)
	JMP  next

	COPY_REST
	FETCH_REGION

int:
	MOVQ const_headerSize(R13), AX
	SUBQ $const_minSmallInt, AX
	CMPQ AX, $(const_maxSmallInt-const_minSmallInt)
	JHI  copy
	JMP  other

evaluated:
	CMPQ DX, LOOP(loopState_blackHole)
	JNE  other
	MOVQ const_headerSize(R13), AX
	TESTB $7, AX
	JEQ  other
	MOVQ AX, (R10)
	JMP  taken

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

done:
	XORL BX, BX

other:
	LEAVE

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
