/* libc's clocks, which tell virtual time in a seeded run. See clock.go in package seeded. */
#include "libc.h"

#include <sys/time.h>

enum {
  /* Each reading takes time, so a loop that watches the clock ends. */
  READING = 100,
  /* The machine has been up for a while. */
  UPTIME = 1000,
};

int64_t sp_real_now(clockid_t clock) {
  struct timespec now = {0};
  NEXT(clock_gettime, clock, &now);
  return from_timespec(&now);
}

/* Only the thread that has the capability may move the run's clock. */
static bool moves_the_clock(void) { return sp_task && (!sp_task->mForeign || keeps_capability(sp_task)); }

/* Any other sees a time of its own, which is never behind the run's nor slower than the real one. */
static PER_THREAD int64_t own_time, own_time_at;

int64_t sp_virtual_now(void) {
  int64_t shared = LOAD(&sp_shared.mNow);
  if (moves_the_clock()) return own_time_at = 0, shared;
  int64_t real = sp_real_now(CLOCK_MONOTONIC), own = own_time_at ? own_time + (real - own_time_at) : 0;
  own_time_at = real;
  return own_time = own > shared ? own : shared;
}

/* A wait in real time has timed out, and the clock must show that. */
void sp_waited_until(int64_t deadline) {
  int64_t now = sp_virtual_now();
  if (deadline <= now) return;
  if (!moves_the_clock()) {
    own_time = deadline;
    return;
  }
  sp_shared.mSlept += deadline - now;
  sp_shared.mNow = deadline;
}

static bool counts_work(clockid_t clock) { return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID; }

int64_t sp_virtual_origin(clockid_t clock) {
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI)
    return SP_EPOCH * SECOND + sp_shared.mFraction;
  return counts_work(clock) ? -sp_shared.mSlept : UPTIME * SECOND + sp_shared.mFraction;
}

static struct timespec read_virtually(clockid_t clock) {
  if (moves_the_clock()) sp_shared.mNow += READING;
  return to_timespec(sp_virtual_origin(clock) + sp_virtual_now());
}

REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = NEXT(clock_gettime, clock, now);
  if (result == 0 && sp_shared.mVirtual) *now = read_virtually(clock);
  return result;
}

REPLACEMENT int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  int result = NEXT(gettimeofday, now, zone);
  if (result != 0 || !sp_shared.mVirtual || is_null(now)) return result;
  struct timespec exact = read_virtually(CLOCK_REALTIME);
  *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

REPLACEMENT time_t time(time_t *now) {
  if (!sp_shared.mVirtual) return NEXT(time, now);
  time_t seconds = read_virtually(CLOCK_REALTIME).tv_sec;
  if (now) *now = seconds;
  return seconds;
}
