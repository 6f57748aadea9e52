/* All that depends on -threaded or on the patch release of GHC. It is compiled where it is
 * used, even if the rest of the runtime is prebuilt. */
#include <stdbool.h>

const int sp_threaded = SPINDLE_THREADED;

/* This is abi.Probed. */
const struct {
  const char *version;
  bool narrow_wrapper_arguments, large_arrays_pinned, breakpoint_units;
} sp_probed = {SPINDLE_PROBED};
