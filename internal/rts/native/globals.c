/* Variables that compiled code and libraries refer to, and small functions of no
 * other home. */
#include "spindle.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <termios.h>
#include <time.h>

RTS_FLAGS RtsFlags;
spEntry *stable_ptr_table;
uint32_t enabled_capabilities;
unsigned int n_capabilities;
bool keepCAFs;
StgWord nonmoving_write_barrier_enabled;

/* The second result of a primop that found nothing. */
extern const char HS_Izh_con_info[];
const void *sp_nothing_closure[sizeofW(StgHeader) + 1] = {HS_Izh_con_info};

void setKeepCAFs(void) { keepCAFs = true; }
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

/* Compiled code calls these only while nonmoving_write_barrier_enabled is set. */
void updateRemembSetPushClosure_(StgRegTable *registers, struct StgClosure_ *p) { barf("%s(%p, %p)", __func__, registers, p); }
void updateRemembSetPushThunk_(StgRegTable *registers, struct StgThunk_ *p) { barf("%s(%p, %p)", __func__, registers, p); }

/* There is no timer signal to stop. */
void startTimer(void) {}
void stopTimer(void) {}
int rtsTimerSignal(void) { return SIGVTALRM; }

void startProfTimer(void) { STORE(&sp_shared.mTicksStopped, 0); }
void stopProfTimer(void) { STORE(&sp_shared.mTicksStopped, 1); }

/* No session is the answer of any runtime built without libdw: no backtraces. */
LibdwSession *libdwPoolTake(void) { return NULL; }
void libdwPoolRelease(LibdwSession *session) { (void)session; }
void libdwPoolClear(void) {}
void backtraceFree(Backtrace *trace) { (void)trace; }
Backtrace *libdwGetBacktrace(LibdwSession *session) { return (void)session, NULL; }
int libdwLookupLocation(LibdwSession *session, Location *location, StgPtr pc) { return (void)session, (void)location, (void)pc, 1; }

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

static int clamp(I_ exponent) { return exponent > INT_MAX ? INT_MAX : exponent < INT_MIN ? INT_MIN : exponent; }

StgDouble __int_encodeDouble(I_ mantissa, I_ exponent) { return ldexp(mantissa, clamp(exponent)); }
StgDouble __word_encodeDouble(W_ mantissa, I_ exponent) { return ldexp(mantissa, clamp(exponent)); }
StgFloat __int_encodeFloat(I_ mantissa, I_ exponent) { return ldexpf(mantissa, clamp(exponent)); }
StgFloat __word_encodeFloat(W_ mantissa, I_ exponent) { return ldexpf(mantissa, clamp(exponent)); }

StgWord64 getMonotonicNSec(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

Time getProcessElapsedTime(void) { return getMonotonicNSec(); }

/* base saves the settings of a standard stream before it first changes them. */
static void *saved_terminal[STDERR_FILENO + 1];

void *__hscore_get_saved_termios(int fd) { return fd >= 0 && fd <= STDERR_FILENO ? saved_terminal[fd] : NULL; }

void __hscore_set_saved_termios(int fd, void *settings) {
  if (fd >= 0 && fd <= STDERR_FILENO) saved_terminal[fd] = settings;
}

void sp_restore_terminal(void) {
  /* A background process would be stopped for changing the terminal. */
  sigset_t stop, before;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTTOU);
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (!saved_terminal[fd]) continue;
    sigprocmask(SIG_BLOCK, &stop, &before);
    tcsetattr(fd, TCSANOW, saved_terminal[fd]);
    sigprocmask(SIG_SETMASK, &before, NULL);
  }
}
