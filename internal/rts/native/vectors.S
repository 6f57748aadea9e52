/* Calls with one vector argument, which GHC's LLVM backend makes. GHC's own code
 * generator, which compiles the Cmm, cannot name vector registers. */
#include "asm.h"

#define VECTOR(letter, name, bytes, move, reg) \
  FUNCTION(stg_ap_##name##_fast) \
    sub $(8 + bytes), %rbp; move reg, 8(%rbp); \
    mov stg_ap_##name##_info@GOTPCREL(%rip), %rax; mov %rax, (%rbp); \
    jmp sp_evaluate; \
  END(stg_ap_##name##_fast); \
  FUNCTION(sp_load_##letter) \
    move (%rbp), reg; add $(bytes), %rbp; \
    mov %rbx, %rax; and $-8, %rax; jmp *(%rax); \
  END(sp_load_##letter); \
  FUNCTION(sp_save_##letter) \
    sub $(bytes), %rbp; move reg, (%rbp); \
    mov $(bytes / 8), %r14d; jmp sp_function_stopped; \
  END(sp_save_##letter)

VECTOR(x, v16, 16, movups, %xmm1)
VECTOR(y, v32, 32, vmovups, %ymm1)
VECTOR(z, v64, 64, vmovups, %zmm1)
