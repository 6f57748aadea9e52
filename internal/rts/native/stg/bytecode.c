/* What bytecode needs of C: foreign calls, and pages for constructors' info tables. */
#include "spindle.h"

#include <ffi.h>
#include <sys/mman.h>

/* Whoever made the bytecode has used libffi, and no other program need link it. */
#pragma weak ffi_call

int rts_stop_next_breakpoint, rts_stop_on_exception;
HsStablePtr rts_breakpoint_io_action;

/* Its arguments are copies, since the stack may move during a safe call. */
typedef struct {
  ffi_cif *type;
  void (*function)(void);
  void *arguments[]; /* and then the words that they point to */
} Call;

/* The stack has room for a result, if there is one, then the function and the arguments. */
Call *sp_prepare_call(ffi_cif *type, void **stack) {
  Call *call = sp_malloc(sizeof *call + 2 * type->nargs * sizeof(void *));
  stack += type->rtype->type != FFI_TYPE_VOID;
  call->type = type;
  call->function = (void (*)(void))*stack++;
  for (unsigned i = 0; i < type->nargs; i++) {
    call->arguments[i] = &call->arguments[type->nargs + i];
    call->arguments[type->nargs + i] = stack[i];
  }
  return call;
}

ffi_arg sp_make_call(Call *call) {
  ffi_arg result = 0;
  ffi_call(call->type, call->function, &result, call->arguments);
  int saved = errno;
  free(call);
  errno = saved;
  return result;
}

ExecPage *allocateExecPage(void) {
  void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return page == MAP_FAILED ? NULL : page;
}

void freezeExecPage(ExecPage *page) {
  if (mprotect(page, getpagesize(), PROT_READ | PROT_EXEC) != 0) barf("the system forbids the code of an interpreted constructor");
}

void freeExecPage(ExecPage *page) { munmap(page, getpagesize()); }
