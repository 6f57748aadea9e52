/* What an adjustor jumps to, with its record in %r10; see adjustor.c. Each passes
 * the stable pointer before the caller's own arguments. */
#include "asm.h"

.macro INSERT_ARGUMENT
  mov %r8, %r9
  mov %rcx, %r8
  mov %rdx, %rcx
  mov %rsi, %rdx
  mov %rdi, %rsi
  mov 8(%r10), %rdi
.endm

FUNCTION(sp_adjust_registers)
  INSERT_ARGUMENT
  jmp *16(%r10)
END(sp_adjust_registers)

/* The sixth integer argument moves to the stack, among those that are there
 * already, and a gap is left for the dummy argument of GHC's stub. */
FUNCTION(sp_adjust_stack)
  push %rbp
  mov %rsp, %rbp
  movzwl 24(%r10), %eax /* words on the caller's stack */
  lea 16(, %rax, 8), %r11
  sub %r11, %rsp
  and $-16, %rsp
  movzwl 26(%r10), %r11d /* those that come before the sixth integer */
  mov %r9, (%rsp, %r11, 8)
1:
  dec %rax
  js 3f
  mov 16(%rbp, %rax, 8), %r9
  mov %rax, %r11
  cmp 26(%r10), %ax
  sbb $-1, %r11 /* adds one unless the word comes before */
  cmp 28(%r10), %ax
  sbb $-1, %r11
  mov %r9, (%rsp, %r11, 8)
  jmp 1b
3:
  INSERT_ARGUMENT
  call *16(%r10)
  leave
  ret
END(sp_adjust_stack)
