/* The machine side of the gate; package gate has the other. */
#include "asm.h"

/* What a C function may have left below its stack pointer. */
#define RED_ZONE 128

.macro TO_GO task
  mov OFF_Task_GoSP(\task), %rsp
  mov OFF_Task_GoBP(\task), %rbp
  ret
.endm

/* From Go: run the Haskell code %rdx with the Machine %rsi on the task %rdi. It
 * gets fresh spill space below the innermost C frame. */
FUNCTION(sp_gate_enter)
  lea SP_REGISTERS(%rsi), %r13
  mov OFF_Task_MachineSP(%rdi), %rax
  and $-16, %rax
  lea -(SP_SPILL_SPACE + RED_ZONE + 8)(%rax), %rsp
  mov REG(1), %rbx
  mov REG(2), %r14
  mov REG(3), %rsi
  mov REG(4), %rdi
  mov REG(5), %r8
  mov REG(6), %r9
  mov CAP(Sp), %rbp
  mov CAP(SpLim), %r15
  mov CAP(Hp), %r12
  jmp *%rdx
END(sp_gate_enter)

/* From Haskell code: make the request %eax. */
FUNCTION(sp_gate_leave)
  mov CAP(Task), %rcx
  mov %rbx, REG(1)
  mov %r14, REG(2)
  mov %rsi, REG(3)
  mov %rdi, REG(4)
  mov %r8, REG(5)
  mov %r9, REG(6)
  mov %rbp, CAP(Sp)
  mov %r12, CAP(Hp)
  mov %eax, OFF_Task_Op(%rcx)
  TO_GO %rcx
END(sp_gate_leave)

/* From the stub of a C function: pass its number as the sixth argument. */
FUNCTION(sp_gate_request)
  mov %eax, %r9d
  jmp sp_request
END(sp_gate_request)

.macro SUSPEND_C
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
  push OFF_Task_MachineSP(%rdi)
  mov %rsp, OFF_Task_MachineSP(%rdi)
.endm

/* From C: switch to the Go side of the task %rdi. */
FUNCTION(sp_gate_switch)
  SUSPEND_C
  TO_GO %rdi
END(sp_gate_switch)

/* From C: start the Go side, which never returns, on the stack %rsi. */
FUNCTION(sp_gate_first)
  SUSPEND_C
  mov %rsi, %rsp
  mov sp_symbols@GOTPCREL(%rip), %rsi
  call sp_go_main
  ud2
END(sp_gate_first)

/* From Go: return from the innermost switch of the task %rdi. */
FUNCTION(sp_gate_resume)
  mov OFF_Task_MachineSP(%rdi), %rsp
  pop OFF_Task_MachineSP(%rdi)
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
END(sp_gate_resume)

/* From Go: call the C function in Result, and leave its own result there. */
FUNCTION(sp_gate_call)
  mov %rdi, %rbx
  mov OFF_Task_MachineSP(%rbx), %rax
  and $-16, %rax
  lea -RED_ZONE(%rax), %rsp
  mov OFF_Task_Args(%rbx), %rdi
  mov OFF_Task_Args + 8(%rbx), %rsi
  mov OFF_Task_Args + 16(%rbx), %rdx
  xor %ebp, %ebp
  call *OFF_Task_Result(%rbx)
  mov %rax, OFF_Task_Result(%rbx)
  movl $SP_OP_RETURNED, OFF_Task_Op(%rbx)
  TO_GO %rbx
END(sp_gate_call)

/* The return address of a handler that is installed without libc. */
FUNCTION(sp_signal_return)
  mov $15, %eax /* rt_sigreturn */
  syscall
END(sp_signal_return)
