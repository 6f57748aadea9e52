/* Included by every assembly file. */
#include "layout.h"

#define FUNCTION(name) .text; .globl name; .type name, @function; .p2align 4; name:
#define DATA(name) .data; .globl name; .type name, @object; .p2align 3; name:
#define END(name) .size name, . - name

/* A field of the Machine that BaseReg points into. */
#define CAP(field) (OFF_Machine_##field - SP_REGISTERS)(%r13)
#define REG(n) (8 * (n - 1))(%r13)

.section .note.GNU-stack, "", @progbits
