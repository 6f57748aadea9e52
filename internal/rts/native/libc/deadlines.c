/* The rarer functions of libc's that take or tell a time. Only a seeded run binds them here,
 * so an ordinary one keeps libc's locks as they are. */
#include "libc.h"

#include <dlfcn.h>
#include <sys/timerfd.h>

/* Which clock a deadline is on may be hidden in a condition variable, but the virtual ones
 * are decades apart. */
static clockid_t clock_of(int64_t time) { return time > SP_EPOCH / 2 * SECOND ? CLOCK_REALTIME : CLOCK_MONOTONIC; }

static struct timespec in_real_time(int64_t time) {
  clockid_t clock = clock_of(time);
  int64_t left = time - sp_virtual_origin(clock) - sp_virtual_now();
  return to_timespec(later(sp_real_now(clock), left > 0 ? left : 0));
}

/* All of them return an int, and take at most five words. */
typedef int Timed(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static int wait_really(Timed *function, int position, uintptr_t *words) {
  const struct timespec *given = (const struct timespec *)words[position];
  if (!is_valid(given)) return function(words[0], words[1], words[2], words[3], words[4]);
  int64_t time = from_timespec(given);
  struct timespec real = in_real_time(time);
  words[position] = (uintptr_t)&real;
  int result = function(words[0], words[1], words[2], words[3], words[4]), saved = errno;
  if (sp_real_now(clock_of(time)) >= from_timespec(&real)) sp_waited_until(time - sp_virtual_origin(clock_of(time)));
  return errno = saved, result;
}

/* Each with the position of its deadline. */
#define TIMED(F) \
  F(sem_timedwait, 1) F(sem_clockwait, 2) F(pthread_cond_timedwait, 2) F(pthread_cond_clockwait, 3) \
  F(pthread_mutex_timedlock, 1) F(pthread_mutex_clocklock, 2) F(pthread_rwlock_timedrdlock, 1) F(pthread_rwlock_timedwrlock, 1) \
  F(pthread_rwlock_clockrdlock, 2) F(pthread_rwlock_clockwrlock, 2) F(pthread_timedjoin_np, 2) F(pthread_clockjoin_np, 3) \
  F(cnd_timedwait, 2) F(mtx_timedlock, 1) F(mq_timedsend, 4) F(mq_timedreceive, 4)

#define DEFINE(name, position) \
  static Timed *next_##name; \
  static int own_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) { \
    return wait_really(next_##name, position, (uintptr_t[]){a, b, c, d, e}); \
  }
TIMED(DEFINE)

#define DEFINE_TIMER(name, absolute) \
  static Timed *next_##name; \
  static int own_##name(uintptr_t timer, int flags, const struct itimerspec *setting, struct itimerspec *before) { \
    struct itimerspec real; \
    if (flags & absolute && setting && is_valid(&setting->it_value) && from_timespec(&setting->it_value) > 0) { \
      real = (struct itimerspec){setting->it_interval, in_real_time(from_timespec(&setting->it_value))}; \
      setting = &real; \
    } \
    return next_##name(timer, flags, (uintptr_t)setting, (uintptr_t)before, 0); \
  }
#define TIMERS(F) F(timerfd_settime, TFD_TIMER_ABSTIME) F(timer_settime, TIMER_ABSTIME)
TIMERS(DEFINE_TIMER)

static int own_timespec_get(struct timespec *now, int base) { return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0; }

static clock_t own_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return from_timespec(&now) / (SECOND / CLOCKS_PER_SEC);
}

void sp_bind_deadlines(void) {
#define FIND(name, unused) next_##name = sp_look_past(#name);
  TIMED(FIND) TIMERS(FIND)
  /* Before glibc 2.36, dlsym finds the oldest version of a function. */
  next_pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2") ?: next_pthread_cond_timedwait;
  next_timer_settime = dlvsym(RTLD_NEXT, "timer_settime", "GLIBC_2.3.3") ?: next_timer_settime;
  dlerror();
#define BIND(name, unused) {#name, own_##name},
  static const Binding bindings[] = {TIMED(BIND) TIMERS(BIND) BIND(timespec_get, ) BIND(clock, )};
  sp_rebind(bindings, sizeof bindings / sizeof *bindings);
}
