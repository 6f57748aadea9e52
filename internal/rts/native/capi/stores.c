/* What every copy of a library in the process must share, as under GHCi. */
#include "spindle.h"

/* Each holds one stable pointer that every copy of a library must agree on. */
#define SHARED_STORE(name) \
  StgStablePtr getOrSet##name(StgStablePtr offered) { \
    static StgStablePtr stored; \
    SWAP_IF(&stored, NULL, offered); \
    return LOAD(&stored); \
  }

SHARED_STORE(GHCConcSignalSignalHandlerStore)
SHARED_STORE(SystemEventThreadEventManagerStore)
SHARED_STORE(SystemEventThreadIOManagerThreadStore)
SHARED_STORE(SystemTimerThreadEventManagerStore)
SHARED_STORE(SystemTimerThreadIOManagerThreadStore)
SHARED_STORE(LibHSghcFastStringTable)
SHARED_STORE(LibHSghcGlobalDynFlags)
SHARED_STORE(LibHSghcGlobalHasPprDebug)
SHARED_STORE(LibHSghcGlobalHasNoDebugOutput)
SHARED_STORE(LibHSghcGlobalHasNoStateHack)

/* The compiler's supply of unique names. Older ones define these themselves. */
__attribute__((weak)) HsWord64 ghc_unique_counter64;
__attribute__((weak)) HsInt ghc_unique_counter, ghc_unique_inc = 1;
