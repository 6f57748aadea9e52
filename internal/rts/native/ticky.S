/* The counters that code compiled with -ticky increments. Nothing reports them. */
#include "asm.h"

.irp name, ALLOC_CON_ctr, ALLOC_CON_gds, ALLOC_FUN_ctr, ALLOC_FUN_gds, ALLOC_HEAP_ctr, ALLOC_HEAP_tot, \
  ALLOC_THK_gds, ALLOC_UP_THK_ctr, ENT_DYN_CON_ctr, ENT_DYN_FUN_DIRECT_ctr, ENT_DYN_THK_MANY_ctr, \
  ENT_STATIC_FUN_DIRECT_ctr, HEAP_CHK_ctr, KNOWN_CALL_ctr, RET_NEW_ctr, RET_NEW_hst, RET_OLD_ctr, RET_OLD_hst, \
  RET_UNBOXED_TUP_ctr, RET_UNBOXED_TUP_hst, STK_CHK_ctr, UPDF_PUSHED_ctr, ticky_entry_ctrs
.comm \name, 128, 8
.endr
