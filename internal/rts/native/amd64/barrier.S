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

/* Goes on with Haskell code, with the trap flag set: see steps.c. %rax is free between blocks. */
FUNCTION(sp_step_into)
  mov sp_shared@GOTPCREL(%rip), %rax
  mov OFF_Shared_StepCode(%rax), %rax
  pushfq
  orl $0x100, (%rsp)
  popfq
  jmp *%rax
END(sp_step_into)

/* The same for a return from C. */
FUNCTION(sp_step_again)
  mov sp_shared@GOTPCREL(%rip), %r11
  mov OFF_Shared_StepReturn(%r11), %r11
  pushfq
  orl $0x100, (%rsp)
  popfq
  jmp *%r11
END(sp_step_again)
