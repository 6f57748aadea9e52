// What the two loops of drain.go share. They use these registers alike:
//
//	DI  the worker    BX   the entry       R10  its slot    AX  the pointer in the slot
//	R13 its object    DX   the object's info pointer        R15 its size
//	R14 and CX, the offsets at which its pointers start and end

#define LOOP(field) (worker_loop+field)(DI)
#define OLD(field) (worker_old+field)(DI)
#define OFFSET_OF(type) (worker_loop+loopState_offsets)(DI)(type*1)
#define SCRAPS(end, size) (worker_old+end)(DI)(size*1)
#define STACK_BASE worker_stack(DI)

#define READ_SLOT \
	MOVQ BX, R10; \
	ANDQ $~const_slotFlags, R10; \
	MOVQ (R10), AX

// Sets the carry flag if p is in one of n spaces from first on. It destroys p.
#define IN_SPACES(p, first, n) \
	SHRQ $const_spaceShift, p; \
	SUBQ $(first), p; \
	CMPQ p, $(n)

// Leaves the type in CX, and guesses R14 from the tag in AX, which it destroys: what has none is
// likely to be a thunk. So the next pointer can be read before the info table has been.
#define CLASSIFY(guessedWrong) \
	MOVBLZX const_typeAt(DX), CX; \
	ANDL $7, AX; \
	CMPL AX, $1; \
	SBBL R14, R14; \
	ANDL $8, R14; \
	ADDL $const_headerSize, R14; \
	CMPB R14, OFFSET_OF(CX); \
	JNE  guessedWrong

// Corrects that guess, and goes on below if the object is not a plain one.
#define RECLASSIFY(plain) \
	MOVBLZX OFFSET_OF(CX), R14; \
	TESTL R14, R14; \
	JNE  plain

#define MEASURE \
	MOVL const_layoutAt(DX), CX; \
	LEAQ (R14)(CX*8), CX; \
	MOVL (const_layoutAt+4)(DX), R15; \
	LEAQ (CX)(R15*8), R15

#define MEASURE_BYTES \
	MOVQ const_headerSize(R13), R15; \
	ADDQ $(const_bytesHeaderSize+7), R15; \
	ANDQ $~7, R15; \
	XORL CX, CX

#define FETCH_AROUND \
	PREFETCHT0 64(AX); \
	PREFETCHT0 -64(AX); \
	PREFETCHT0 const_lookAround(AX); \
	PREFETCHT0 (const_lookAround+64)(AX); \
	PREFETCHT0 -const_lookAround(AX); \
	PREFETCHT0 (-const_lookAround-64)(AX)

// Goes to then if the object in R13 is promoted at once. It destroys DX.
#define UNLESS_AGES(then) \
	TESTB $const_eager, BX; \
	JNE  then; \
	MOVQ R13, DX; \
	SUBQ worker_ageFrom(DI), DX; \
	CMPQ DX, worker_ageSpan(DI); \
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
