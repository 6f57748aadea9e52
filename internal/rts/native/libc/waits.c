/* The waiting functions of libc. A safe call keeps its capability, and these hand it on
 * before they wait. In a seeded run they wait in virtual time: each tries without waiting,
 * and lets the scheduler say when to try again. */
#include "libc.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static bool in_safe_call(void) { return sp_threaded && keeps_capability(sp_task) && may_enter_go(); }

static void about_to_wait(void) {
  if (in_safe_call()) sp_will_block();
}

static int64_t deadline_after(int64_t duration) { return sp_shared.mVirtual ? later(sp_virtual_now(), duration) : NEVER; }
static int64_t after_milliseconds(int timeout) { return deadline_after(timeout < 0 ? NEVER : timeout * (SECOND / 1000)); }

/* A timeout that is not valid leaves the wait to libc, which refuses it. */
static int64_t after_timespec(const struct timespec *timeout) {
  return sp_shared.mVirtual && is_valid(timeout) ? deadline_after(from_timespec(timeout)) : NEVER;
}

/* Returns what `attempt` does, unless the wait has to be a real one. */
#define TRY_VIRTUALLY(attempt, fds, count, deadline) \
  while (sp_shared.mVirtual && may_enter_go()) { \
    int ready = attempt; \
    if (ready != 0 || sp_shared.mNow >= deadline) return ready; \
    uintptr_t outcome = sp_await_virtually(fds, count, deadline); \
    if (outcome == SP_WAIT_FOR_REAL) break; \
    if (outcome == SP_WAIT_INTERRUPTED) return errno = EINTR, -1; \
  }

/* Follows a real wait, whose result is zero if it timed out. */
static int waited(int result, int64_t deadline) {
  if (result == 0 && deadline != NEVER) sp_waited_until(deadline);
  return result;
}

static int next_epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout, const sigset_t *mask) {
  return NEXT_OR(CANCELLABLE(SYS_epoll_pwait, epoll, events, count, timeout, mask, NSIG / 8), epoll_pwait, epoll, events, count, timeout, mask);
}

REPLACEMENT int epoll_wait(int epoll, struct epoll_event *events, int count, int timeout) {
  int64_t deadline = after_milliseconds(timeout);
  TRY_VIRTUALLY(NEXT(epoll_wait, epoll, events, count, 0), (&(struct pollfd){epoll, POLLIN, 0}), 1, deadline)
  /* Only base's I/O manager is ever told not to sleep. It takes that for an idle turn. */
  if (timeout != 0 && in_safe_call() && !sp_will_poll(epoll)) timeout = 0;
  return waited(NEXT_WAIT(epoll_wait, epoll, events, count, timeout), deadline);
}

/* A wait with a signal mask of its own is always real. */
REPLACEMENT int epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout, const sigset_t *mask) {
  int64_t deadline = after_milliseconds(timeout);
  if (!mask) TRY_VIRTUALLY(next_epoll_pwait(epoll, events, count, 0, NULL), (&(struct pollfd){epoll, POLLIN, 0}), 1, deadline)
  if (timeout != 0) about_to_wait();
  return waited(next_epoll_pwait(epoll, events, count, timeout, mask), deadline);
}

REPLACEMENT int poll(struct pollfd *fds, nfds_t count, int timeout) {
  int64_t deadline = after_milliseconds(timeout);
  TRY_VIRTUALLY(NEXT(poll, fds, count, 0), fds, count, deadline)
  /* The look is a system call of our own, so that the next definition sees one call. */
  if (timeout != 0 && in_safe_call() && syscall(SYS_poll, fds, count, 0) == 0) sp_will_block();
  return waited(NEXT_WAIT(poll, fds, count, timeout), deadline);
}

/* The kernel changes the timeout that it is given. */
#define COPY_OF(timeout) ((timeout) ? (struct timespec[]){*(timeout)} : NULL)

static bool is_instant(const struct timespec *timeout) { return timeout && !timeout->tv_sec && !timeout->tv_nsec; }

REPLACEMENT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
  int64_t deadline = after_timespec(timeout);
  if (!mask && (!timeout || is_valid(timeout))) TRY_VIRTUALLY(NEXT(poll, fds, count, 0), fds, count, deadline)
  if (!is_instant(timeout)) about_to_wait();
  return waited(NEXT_OR(CANCELLABLE(SYS_ppoll, fds, count, COPY_OF(timeout), mask, NSIG / 8), ppoll, fds, count, timeout, mask), deadline);
}

/* What those two become under _FORTIFY_SOURCE. */
void __chk_fail(void) __attribute__((noreturn));

REPLACEMENT int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t size) {
  if (size / sizeof *fds < count) __chk_fail();
  return poll(fds, count, timeout);
}

REPLACEMENT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t size) {
  if (size / sizeof *fds < count) __chk_fail();
  return ppoll(fds, count, timeout, mask);
}

/* Sleeps in virtual time. It returns FOR_REAL if it cannot, and otherwise as nanosleep does. */
enum { FOR_REAL = 1 };

static int try_sleep(int64_t deadline) {
  TRY_VIRTUALLY(0, NULL, 0, deadline)
  about_to_wait();
  return FOR_REAL;
}

static struct timespec left_until(int64_t deadline) {
  int64_t now = sp_virtual_now();
  return to_timespec(deadline > now ? deadline - now : 0);
}

REPLACEMENT int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
  bool valid = timeout && timeout->tv_sec >= 0 && timeout->tv_usec >= 0 && timeout->tv_usec < NEVER / 1000;
  int64_t deadline = valid ? later(after_timespec(&(struct timespec){timeout->tv_sec, 0}), timeout->tv_usec * 1000) : NEVER;
  int result = FOR_REAL;
  if (count == 0 && deadline != NEVER) {
    result = try_sleep(deadline);
  } else if (!timeout || timeout->tv_sec || timeout->tv_usec) {
    about_to_wait();
  }
  if (result == FOR_REAL) return waited(NEXT_WAIT(select, count, readable, writable, failed, timeout), deadline);
  struct timespec left = left_until(deadline);
  *timeout = (struct timeval){left.tv_sec, left.tv_nsec / 1000};
  return result;
}

REPLACEMENT int pselect(int count, fd_set *readable, fd_set *writable, fd_set *failed, const struct timespec *timeout, const sigset_t *mask) {
  int64_t deadline = after_timespec(timeout);
  int result = FOR_REAL;
  if (count == 0 && !mask && deadline != NEVER) {
    result = try_sleep(deadline);
  } else if (!is_instant(timeout)) {
    about_to_wait();
  }
  if (result != FOR_REAL) return result;
  uintptr_t sized_mask[] = {(uintptr_t)mask, NSIG / 8};
  return waited(NEXT_OR(CANCELLABLE(SYS_pselect6, count, readable, writable, failed, COPY_OF(timeout), sized_mask),
                        pselect, count, readable, writable, failed, timeout, mask), deadline);
}

REPLACEMENT int nanosleep(const struct timespec *duration, struct timespec *remaining) {
  int64_t deadline = after_timespec(duration);
  int result = is_valid(duration) ? try_sleep(deadline) : FOR_REAL;
  if (result == FOR_REAL) return waited(NEXT_WAIT(nanosleep, duration, remaining), deadline);
  if (result != 0 && remaining) *remaining = left_until(deadline);
  return result;
}

static int next_clock_nanosleep(clockid_t clock, int flags, const struct timespec *when, struct timespec *remaining) {
  int saved = errno;
  int error = NEXT_OR(CANCELLABLE(SYS_clock_nanosleep, clock, flags, when, remaining) ? errno : 0, clock_nanosleep, clock, flags, when, remaining);
  return errno = saved, error;
}

REPLACEMENT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *when, struct timespec *remaining) {
  bool ticks = clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
  if (!sp_shared.mVirtual || !ticks || !is_valid(when)) return about_to_wait(), next_clock_nanosleep(clock, flags, when, remaining);
  bool absolute = flags & TIMER_ABSTIME;
  int64_t deadline = !absolute ? after_timespec(when) : from_timespec(when) == NEVER ? NEVER : from_timespec(when) - sp_virtual_origin(clock);
  int saved = errno, result = try_sleep(deadline);
  errno = saved;
  struct timespec left = left_until(deadline);
  if (result == FOR_REAL) return waited(next_clock_nanosleep(clock, 0, &left, absolute ? NULL : remaining), deadline);
  if (result != 0 && remaining && !absolute) *remaining = left;
  return result == 0 ? 0 : EINTR;
}

REPLACEMENT int usleep(useconds_t microseconds) {
  struct timespec duration = to_timespec(microseconds * INT64_C(1000));
  if (sp_shared.mVirtual) return nanosleep(&duration, NULL);
  about_to_wait();
  return NEXT_OR(nanosleep(&duration, NULL), usleep, microseconds);
}

static unsigned sleep_by_nanosleep(unsigned seconds) {
  struct timespec left = {seconds, 0};
  return nanosleep(&left, &left) == 0 ? 0 : left.tv_sec;
}

REPLACEMENT unsigned sleep(unsigned seconds) {
  if (sp_shared.mVirtual) return sleep_by_nanosleep(seconds);
  about_to_wait();
  return NEXT_OR(sleep_by_nanosleep(seconds), sleep, seconds);
}
