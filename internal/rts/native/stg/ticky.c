/* What code compiled with -ticky counts in. Package ticky reports it. */
#define TICKY_C /* makes GHC's header define the counters */
#include "spindle.h"

#include <stddef.h>

_Static_assert(offsetof(StgEntCounter, str) == OFF_Closure_Name && offsetof(StgEntCounter, entry_count) == OFF_Closure_Entries &&
                   offsetof(StgEntCounter, link) == OFF_Closure_Next, "StgEntCounter");

StgEntCounter *ticky_entry_ctrs;
/* Takes what is allocated outside any function. */
StgEntCounter top_ct = {.str = "TOP", .arg_kinds = ""};

#define COUNTER(name) {#name, &name, sizeof name / sizeof(StgInt)},

const struct {
  const char *name;
  void *values;
  size_t length;
} sp_ticky_counters[] = {
#include "counters.h"
    {NULL, NULL, 0},
};
