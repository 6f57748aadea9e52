#include "go_asm.h"
#include "textflag.h"

// jump returns when the machine side restores GoSP and GoBP and executes RET.
// Go's convention for assembly lets it lose every other register.
TEXT ·jump(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ t+0(FP), DI
	MOVQ code+8(FP), AX
	MOVQ m+16(FP), SI
	MOVQ target+24(FP), DX
	MOVQ SP, Task_GoSP(DI)
	MOVQ BP, Task_GoBP(DI)
	JMP  AX
