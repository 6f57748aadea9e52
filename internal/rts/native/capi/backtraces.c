/* Native backtraces, of which there are none. */
#include "spindle.h"

/* No session is the answer of any runtime built without libdw: no backtraces. */
LibdwSession *libdwPoolTake(void) { return NULL; }
void libdwPoolRelease(LibdwSession *session) { (void)session; }
void libdwPoolClear(void) {}
void backtraceFree(Backtrace *trace) { (void)trace; }
Backtrace *libdwGetBacktrace(LibdwSession *session) { return (void)session, NULL; }
int libdwLookupLocation(LibdwSession *session, Location *location, StgPtr pc) { return (void)session, (void)location, (void)pc, 1; }
