/* dirty_MUT_VAR(BaseReg, variable, old value), which compiled code calls after
 * every write to an IORef. See Note [The write barrier] in package heap. It is in
 * assembly because a seeded run needs the Haskell registers: see Note [Parking at
 * a write] in package seeded. */
#include "asm.h"

.macro REMEMBER_VARIABLE done
  mov OFF_Machine_Remembered - SP_REGISTERS(%rdi), %rax
  mov %rsi, (%rax)
  add $8, %rax
  mov %rax, OFF_Machine_Remembered - SP_REGISTERS(%rdi)
  cmp %rax, OFF_Machine_RememberedEnd - SP_REGISTERS(%rdi)
  jne \done
  push %rdi; push %rsi; push %rdx
  call sp_grow_remembered
  pop %rdx; pop %rsi; pop %rdi
.endm

FUNCTION(dirty_MUT_VAR)
  testb $SP_MODE_POINTS, OFF_Machine_Mode - SP_REGISTERS(%rdi)
  jnz 2f
  mov stg_MUT_VAR_CLEAN_info@GOTPCREL(%rip), %rax
  cmp %rax, (%rsi)
  jne 1f
  mov stg_MUT_VAR_DIRTY_info@GOTPCREL(%rip), %rax
  mov %rax, (%rsi)
  REMEMBER_VARIABLE 1f
1:
  ret
2:
  mov %rsi, %rax
  shr $SP_SPACE_SHIFT, %rax
  cmp $SP_YOUNG_SPACE, %rax
  je 3f
  REMEMBER_VARIABLE 3f
3:
  mov CAP(TSO), %rcx
  mov OFF_TSO_Points(%rcx), %rax
  add $2, %rax
  mov %rax, OFF_TSO_Points(%rcx)
  cmp CAP(NextPoint), %rax
  jae 4f
  ret
4:
  mov %r12, CAP(Hp)
  mov %rbp, CAP(Sp)
  mov (%rsp), %rax
  mov %rax, CAP(Continuation)
  mov %rsi, %rdi
  mov %rdx, %rsi
  jmp sp_wrote
END(dirty_MUT_VAR)
