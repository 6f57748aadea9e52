/* All that depends on -threaded or on the patch release of GHC. It is compiled where it is
 * used, even if the rest of the runtime is prebuilt. */
#include <dlfcn.h>
#include <stdbool.h>

const int sp_threaded = SPINDLE_THREADED;

/* This is abi.Probed. */
const struct {
  const char *version;
  bool narrow_wrapper_arguments, large_arrays_pinned, breakpoint_units;
} sp_probed = {SPINDLE_PROBED};

/* A static link warns of dlopen, and for that gold reads the line table of the object that calls
 * it. It can crash on Go's, so the call is here. */
void *sp_open_library(const char *name) { return dlopen(name, RTLD_LAZY); }

/* Linkers put hot sections just ahead of a program's code, and where a loop lies in its cache lines can change
 * its speed by a third. So this one ends where stock's do. The reference keeps it in the link. */
#if SPINDLE_CODE_OFFSET
#define QUOTED(text) #text
#define SKIP(bytes) ".skip " QUOTED(bytes) ", 0xcc\n"
__asm__(".pushsection .text.hot, \"ax\"\n.balign 64\n1:" SKIP(SPINDLE_CODE_OFFSET) ".section .rodata\n.long 1b - .\n.popsection");
#endif
