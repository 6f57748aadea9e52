/* libc's clocks, and what a seeded run must know of the outside world. See
 * clock.go in package seeded. */
#include "spindle.h"

#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

int __connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length);

enum {
  /* Each reading takes time, so a loop that watches the clock ends. */
  READING = 100,
  /* The machine has been up for a while. */
  UPTIME = 1000,
};

/* The system call is for a static link, where dlsym finds nothing. */
static int clock_by_syscall(clockid_t clock, struct timespec *now) { return syscall(SYS_clock_gettime, clock, now); }
static int (*real_clock)(clockid_t, struct timespec *) = clock_by_syscall;

/* dlsym is not safe in a signal handler, and clock_gettime must be. */
__attribute__((constructor)) static void find_real_clock(void) {
  void *found = dlsym(RTLD_NEXT, "clock_gettime");
  if (!found) found = dlsym(RTLD_DEFAULT, "__clock_gettime"); /* libc came first: see shared.c */
  if (found) real_clock = found;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  if (!sp_shared.mVirtual) return real_clock(clock, now);
  int64_t elapsed = sp_shared.mNow += READING, start = UPTIME;
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI) start = SP_EPOCH;
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) start = 0, elapsed -= sp_shared.mSlept;
  *now = (struct timespec){start + elapsed / 1000000000, elapsed % 1000000000};
  return 0;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  struct timespec exact;
  if (zone) memset(zone, 0, sizeof(struct timezone));
  clock_gettime(CLOCK_REALTIME, &exact);
  *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

time_t time(time_t *now) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  if (now) *now = exact.tv_sec;
  return exact.tv_sec;
}

static bool watching(void) { return sp_shared.mFarewell && sp_task && sp_task->mThread == gettid(); }

void sp_note_outside(const char *cause) {
  if (watching()) sp_meets_outside(cause);
}

int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event) {
  if (operation != EPOLL_CTL_DEL && watching()) sp_awaits(fd);
  return syscall(SYS_epoll_ctl, epoll, operation, fd, event);
}

static int own_connections;

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
  if (watching()) own_connections += sp_connects(address.__sockaddr__, length);
  return __connect(fd, address, length);
}

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *restrict length, int flags) {
  /* As in libc, a thread can be cancelled while it waits here. */
  int type;
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
  int accepted = syscall(SYS_accept4, fd, address.__sockaddr__, length, flags);
  pthread_setcanceltype(type, NULL);
  if (accepted >= 0 && watching() && --own_connections < 0) sp_meets_outside("the program accepted a connection from outside");
  return accepted;
}

int accept(int fd, __SOCKADDR_ARG address, socklen_t *restrict length) { return accept4(fd, address, length, 0); }

static void on_any_exit(int status, void *unused) {
  (void)unused;
  sp_seeded_run_ends();
  if (status != 0) sp_say_farewell();
}

void sp_watch_exit(void) {
  if (sp_shared.mFarewell) on_exit(on_any_exit, NULL);
}
