/* What must name vector registers, which the Cmm of older compilers cannot. */
#include "asm.h"

/* Calls with one vector argument. */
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

/* The size of this processor's vector registers. */
DATA(sp_vector_bytes)
  .long 16
END(sp_vector_bytes)

/* These two move the registers with the given numbers, at their full width, to and from
 * slots of the widest size. The slot of register n is at offset + n slots from base. */
.macro SAVE_VECTORS offset, base, numbers:vararg
  mov sp_vector_bytes@GOTPCREL(%rip), %rax
  cmpl $32, (%rax)
  je 1f
  ja 2f
  .irp n, \numbers; movups %xmm\n, \offset + SP_WIDEST_VECTOR * \n(\base); .endr
  jmp 3f
1:
  .irp n, \numbers; vmovups %ymm\n, \offset + SP_WIDEST_VECTOR * \n(\base); .endr
  jmp 3f
2:
  .irp n, \numbers; vmovups %zmm\n, \offset + SP_WIDEST_VECTOR * \n(\base); .endr
3:
.endm

/* A wide load slows down the SSE code that follows it on some processors, so one is made
 * only if some upper part is not zero. */
.macro LOAD_VECTORS offset, base, numbers:vararg
  mov sp_vector_bytes@GOTPCREL(%rip), %rcx
  xor %eax, %eax
  cmpl $32, (%rcx)
  jb 3f
  je 1f
  .irp n, \numbers; .irp at, 32, 40, 48, 56; or \offset + SP_WIDEST_VECTOR * \n + \at(\base), %rax; .endr; .endr
  jz 1f
  .irp n, \numbers; vmovups \offset + SP_WIDEST_VECTOR * \n(\base), %zmm\n; .endr
  jmp 4f
1:
  .irp n, \numbers; .irp at, 16, 24; or \offset + SP_WIDEST_VECTOR * \n + \at(\base), %rax; .endr; .endr
  jz 2f
  .irp n, \numbers; vmovups \offset + SP_WIDEST_VECTOR * \n(\base), %ymm\n; .endr
  jmp 4f
2:
  vzeroupper
3:
  .irp n, \numbers; movups \offset + SP_WIDEST_VECTOR * \n(\base), %xmm\n; .endr
4:
.endm

#define SAVED (OFF_Machine_Floats-SP_REGISTERS)

/* A return through these frames may have results in any register. */
#define SAVING_VECTORS(name, request) \
  FUNCTION(name) \
  SAVE_VECTORS SAVED, %r13, 1, 2, 3, 4, 5, 6; \
  jmp request; \
  END(name)

SAVING_VECTORS(sp_underflow, sp_pop_chunk)
SAVING_VECTORS(sp_tuple_in_registers, sp_tuple_arrives)

FUNCTION(sp_after_underflow)
  LOAD_VECTORS SAVED, %r13, 1, 2, 3, 4, 5, 6
  jmp *CAP(Continuation)
END(sp_after_underflow)

/* The two halves of sp_call_result in checks.cmm, whose vector starts at its third word. */
#define CALL_RESULT (16-SP_WIDEST_VECTOR)

FUNCTION(sp_save_call_result)
  SAVE_VECTORS CALL_RESULT, %rbp, 1
  jmp sp_checkpoint
END(sp_save_call_result)

FUNCTION(sp_return_call_result)
  LOAD_VECTORS CALL_RESULT, %rbp, 1
  add $(16 + SP_WIDEST_VECTOR), %rbp
  jmp *(%rbp)
END(sp_return_call_result)

/* The size of the registers that the system saves. A virtual machine traps each cpuid, and the
 * compiler's own test makes ten of them. */
FUNCTION(sp_widest_vector)
  push %rbx
  mov $1, %eax
  cpuid
  pop %rbx
  xor %eax, %eax
  bt $27, %ecx /* there is an xgetbv */
  jnc 1f
  xor %ecx, %ecx
  xgetbv
1:
  mov %eax, %ecx
  mov $16, %eax
  test $4, %cl /* the upper halves of ymm */
  jz 2f
  mov $32, %eax
  test $0x40, %cl /* and of zmm */
  jz 2f
  mov $64, %eax
2:
  ret
END(sp_widest_vector)
