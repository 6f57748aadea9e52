/* The C functions that base calls on a ThreadId#. */
#include "spindle.h"

static uint64_t id_of(StgPtr thread) { return *(uint64_t *)((char *)thread + SP_TSO_ID); }

bool eq_thread(StgPtr a, StgPtr b) { return a == b; }
int cmp_thread(StgPtr a, StgPtr b) { return (id_of(a) > id_of(b)) - (id_of(a) < id_of(b)); }
/* The result is long or StgThreadID, as the version of GHC has it. */
__typeof__(rts_getThreadId(NULL)) rts_getThreadId(StgPtr thread) { return id_of(thread); }

void rts_enableThreadAllocationLimit(StgPtr thread) {
  ((SpTSO *)thread)->mFlags |= SP_ALLOC_LIMITED;
  /* The next heap check sets a limit that is near enough. */
  ((SpMachine *)rts_unsafeGetMyCapability())->mHpLim = 0;
}

void rts_disableThreadAllocationLimit(StgPtr thread) { ((SpTSO *)thread)->mFlags &= ~SP_ALLOC_LIMITED; }
