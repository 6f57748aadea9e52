/* What a program can ask about how it was linked and started. */
#include "spindle.h"

HsBool rtsSupportsBoundThreads(void) { return sp_threaded; }
int rts_isThreaded(void) { return sp_threaded; }
int rts_isDebugged(void) { return 0; }
int rts_isTracing(void) { return 1; }
int rts_isProfiled(void) { return SP_PROFILED; }
#if defined(SPINDLE_DYNAMIC)
int rts_isDynamic(void) { return 1; }
#else
int rts_isDynamic(void) { return 0; }
#endif
int getRTSStatsEnabled(void) { return RtsFlags.GcFlags.giveStats != NO_GC_STATS; }
