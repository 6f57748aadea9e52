/* The clock, and the timers that stock drives with a signal. */
#include "spindle.h"

#include <time.h>

StgWord64 getMonotonicNSec(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

Time getProcessElapsedTime(void) { return getMonotonicNSec(); }

/* There is no timer signal to stop. */
void startTimer(void) {}
void stopTimer(void) {}
int rtsTimerSignal(void) { return SIGVTALRM; }

void startProfTimer(void) { STORE(&sp_shared.mTicksStopped, 0); }
void stopProfTimer(void) { STORE(&sp_shared.mTicksStopped, 1); }
