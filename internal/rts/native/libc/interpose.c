/* The waiting functions of libc that base, time and unix call. A safe call keeps
 * its capability, and these hand it on before they wait. Each then calls libc
 * under another name, so the same code serves static and dynamic links. */
#include "spindle.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

int __poll(struct pollfd *fds, nfds_t count, int timeout);
int __nanosleep(const struct timespec *duration, struct timespec *remaining);
int __select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout);
int __close(int fd);
int __sigaction(int number, const struct sigaction *action, struct sigaction *before);

static bool in_safe_call(void) {
  SpTask *task = sp_task;
  return sp_threaded && task && task->mKept && LOAD(&((SpMachine *)task->mKept)->mCaller) == (uintptr_t)task;
}

static void about_to_wait(void) {
  if (in_safe_call()) sp_will_block();
}

/* In a seeded run, time is virtual. Each function tries without waiting, and then
 * lets the scheduler say when to try again. */
static bool is_virtual(void) { return sp_shared.mVirtual && sp_task; }

static int64_t deadline_after(int64_t nanoseconds) {
  return nanoseconds < 0 || nanoseconds > INT64_MAX - sp_shared.mNow ? INT64_MAX : sp_shared.mNow + nanoseconds;
}

/* Returns what `attempt` does, unless the wait has to be a real one. */
#define TRY_VIRTUALLY(attempt, fds, count, nanoseconds) \
  for (int64_t deadline = deadline_after(nanoseconds); is_virtual();) { \
    int ready = attempt; \
    if (ready != 0 || sp_shared.mNow >= deadline) return ready; \
    uintptr_t outcome = sp_await_virtually(fds, count, deadline); \
    if (outcome == SP_WAIT_FOR_REAL) break; \
    if (outcome == SP_WAIT_INTERRUPTED) return errno = EINTR, -1; \
  }

static const int64_t MILLISECOND = 1000000, SECOND = 1000000000;

static int64_t in_nanoseconds(time_t seconds, int64_t rest) { return seconds >= INT64_MAX / SECOND - 1 ? -1 : seconds * SECOND + rest; }

/* base's I/O manager has just polled without waiting, so there is no point in trying that. */
int epoll_wait(int epoll, struct epoll_event *events, int count, int timeout) {
  TRY_VIRTUALLY(epoll_pwait(epoll, events, count, 0, NULL), (&(struct pollfd){epoll, POLLIN, 0}), 1, timeout * MILLISECOND)
  if (timeout != 0 && in_safe_call() && !sp_will_poll(epoll)) {
    int ready = epoll_pwait(epoll, events, count, 0, NULL);
    return ready != 0 ? ready : (errno = EINTR, -1);
  }
  return epoll_pwait(epoll, events, count, timeout, NULL);
}

int poll(struct pollfd *fds, nfds_t count, int timeout) {
  TRY_VIRTUALLY(__poll(fds, count, 0), fds, count, timeout * MILLISECOND)
  if (timeout != 0 && in_safe_call()) {
    int ready = __poll(fds, count, 0);
    if (ready != 0) return ready;
    sp_will_block();
  }
  return __poll(fds, count, timeout);
}

int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
  if (count == 0 && timeout) TRY_VIRTUALLY(0, NULL, 0, in_nanoseconds(timeout->tv_sec, timeout->tv_usec * 1000))
  if (!timeout || timeout->tv_sec || timeout->tv_usec) about_to_wait();
  return __select(count, readable, writable, failed, timeout);
}

static int sleep_until(int64_t nanoseconds, const struct timespec *duration, struct timespec *remaining) {
  TRY_VIRTUALLY(0, NULL, 0, nanoseconds)
  about_to_wait();
  return __nanosleep(duration, remaining);
}

int nanosleep(const struct timespec *duration, struct timespec *remaining) {
  int64_t nanoseconds = in_nanoseconds(duration->tv_sec, duration->tv_nsec), deadline = deadline_after(nanoseconds);
  if (duration->tv_sec < 0 || duration->tv_nsec < 0 || duration->tv_nsec >= SECOND) return errno = EINVAL, -1;
  int result = sleep_until(nanoseconds, duration, remaining);
  if (result != 0 && remaining && is_virtual()) {
    int64_t left = deadline > sp_shared.mNow ? deadline - sp_shared.mNow : 0;
    *remaining = (struct timespec){left / SECOND, left % SECOND};
  }
  return result;
}

int usleep(useconds_t microseconds) {
  return nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}

unsigned sleep(unsigned seconds) {
  struct timespec left = {seconds, 0};
  return nanosleep(&left, &left) == 0 ? 0 : left.tv_sec;
}

/* epoll forgets a closed descriptor in silence, but its waiters must hear of it. */
int close(int fd) {
  if (sp_shared.mAwaitsFiles && sp_task && sp_task->mThread == gettid()) sp_file_closed(fd);
  return __close(fd);
}

/* A signal can arrive while a thread is on its goroutine's small stack, so every
 * handler must run on the signal stack, whichever library installs it. */
int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
  if (!action || action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) return __sigaction(number, action, before);
  struct sigaction moved = *action;
  moved.sa_flags |= SA_ONSTACK;
  return __sigaction(number, &moved, before);
}

static sighandler_t install(int number, sighandler_t handler, int flags) {
  struct sigaction before, action = {.sa_handler = handler, .sa_flags = flags};
  return sigaction(number, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

sighandler_t signal(int number, sighandler_t handler) { return install(number, handler, SA_RESTART); }

/* What `signal` means to code compiled as strict ISO C. */
sighandler_t __sysv_signal(int number, sighandler_t handler) { return install(number, handler, SA_RESETHAND | SA_NODEFER); }
