/* dirty_MUT_VAR(BaseReg, variable, old value), which compiled code calls after
 * every write to an IORef. See Note [The write barrier] in package heap. It is in
 * assembly because a seeded run needs the Haskell registers: see Note [Parking at
 * a write] in package sched. */
#include "asm.h"

FUNCTION(dirty_MUT_VAR)
  mov stg_MUT_VAR_CLEAN_info@GOTPCREL(%rip), %rax
  cmp %rax, (%rsi)
  je 2f
1:
  testb $SP_MODE_SEEDED, OFF_Machine_Mode - SP_REGISTERS(%rdi)
  jnz 3f
  ret
2:
  mov stg_MUT_VAR_DIRTY_info@GOTPCREL(%rip), %rax
  mov %rax, (%rsi)
  mov OFF_Machine_Remembered - SP_REGISTERS(%rdi), %rax
  mov %rsi, (%rax)
  add $8, %rax
  mov %rax, OFF_Machine_Remembered - SP_REGISTERS(%rdi)
  cmp %rax, OFF_Machine_RememberedEnd - SP_REGISTERS(%rdi)
  jne 1b
  push %rdi; push %rsi; push %rdx
  call sp_grow_remembered
  pop %rdx; pop %rsi; pop %rdi
  jmp 1b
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
