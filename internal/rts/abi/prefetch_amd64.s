#include "textflag.h"

// func Prefetch(c Closure)
TEXT ·Prefetch(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ c+0(FP), AX
	PREFETCHT0 (AX)
	RET
