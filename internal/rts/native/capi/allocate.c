/* Room for an object that C or Cmm fills in, as rts/storage/GC.h gives it. The caller may have
 * the heap pointer in a register, so none of it is in the nursery. */
#include "spindle.h"

/* An alignment of zero lets the object move. */
StgPtr sp_allocate_raw(W_ words, W_ alignment, W_ offset);

__attribute__((weak)) StgPtr allocateMightFail(Capability *cap, W_ words) { return (void)cap, sp_allocate_raw(words, 0, 0); }
StgPtr allocatePinned(Capability *cap, W_ words, W_ alignment, W_ offset) { return (void)cap, sp_allocate_raw(words, alignment ?: sizeof(W_), offset); }

__attribute__((weak)) StgPtr allocate(Capability *cap, W_ words) {
  StgPtr object = allocateMightFail(cap, words);
  if (object) return object;
  reportHeapOverflow();
  stg_exit(EXIT_HEAPOVERFLOW);
}
