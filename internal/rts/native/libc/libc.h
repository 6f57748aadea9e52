/* What the replacements for libc's functions share. Each passes its call on to the next
 * definition, which may be that of an LD_PRELOAD library, and adds only what the runtime
 * must know. Each is weak, so a program may have its own. */
#pragma once
#include "spindle.h"

#include <sys/syscall.h>
#include <time.h>

#define REPLACED(F) \
  F(epoll_wait) F(epoll_pwait) F(poll) F(ppoll) F(__poll_chk) F(__ppoll_chk) F(select) F(pselect) \
  F(nanosleep) F(clock_nanosleep) F(usleep) F(sleep) F(clock_gettime) F(gettimeofday) F(time) \
  F(close) F(dup2) F(dup3) F(epoll_ctl) F(connect) F(accept) F(accept4) \
  F(sigaction) F(signal) F(bsd_signal) F(ssignal) F(sysv_signal) F(__sysv_signal) F(sigset)

#define NUMBER(name) NEXT_##name,
enum { REPLACED(NUMBER) REPLACEMENTS };
#undef NUMBER

#define REPLACEMENT __attribute__((weak))

/* These two find nothing in a static link. sp_next is safe in a signal handler. */
void *sp_next(int replacement);
void *sp_look_past(const char *name);

/* Calls the next definition, or else evaluates `otherwise`. */
#define NEXT_OR(otherwise, name, ...) \
  (sp_next(NEXT_##name) ? ((__typeof__(name) *)sp_next(NEXT_##name))(__VA_ARGS__) : (otherwise))
#define NEXT(name, ...) NEXT_OR(syscall(SYS_##name, __VA_ARGS__), name, __VA_ARGS__)

/* A system call during which, as in libc, the thread can be cancelled. */
#define CANCELLABLE(...) ({ \
    int type_; \
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type_); \
    long result_ = syscall(__VA_ARGS__); \
    pthread_setcanceltype(type_, NULL); \
    result_; \
  })
#define NEXT_WAIT(name, ...) NEXT_OR(CANCELLABLE(SYS_##name, __VA_ARGS__), name, __VA_ARGS__)

/* libc's headers say of some arguments that they are never null, though libc takes that. */
static inline bool is_null(const void *volatile pointer) { return !pointer; }

/* False on a thread of C's own, in a signal handler, and in the child of C's fork. */
static inline bool may_enter_go(void) {
  stack_t signal_stack;
  return sp_task && sp_task->mThread == gettid() && sigaltstack(NULL, &signal_stack) == 0 && !(signal_stack.ss_flags & SS_ONSTACK);
}

static inline bool keeps_capability(SpTask *task) {
  return task && task->mKept && LOAD(&((SpMachine *)task->mKept)->mCaller) == (uintptr_t)task;
}

/* Times are in nanoseconds. */
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

static inline bool is_valid(const struct timespec *t) { return !is_null(t) && t->tv_sec >= 0 && t->tv_nsec >= 0 && t->tv_nsec < SECOND; }
static inline int64_t from_timespec(const struct timespec *t) { return t->tv_sec >= NEVER / SECOND - 1 ? NEVER : t->tv_sec * SECOND + t->tv_nsec; }
static inline struct timespec to_timespec(int64_t t) { return (struct timespec){t / SECOND, t % SECOND}; }
static inline int64_t later(int64_t t, int64_t by) { return by > NEVER - t ? NEVER : t + by; }

/* Virtual time, which counts from the start of the run: see clocks.c. */
int64_t sp_virtual_now(void);
int64_t sp_virtual_origin(clockid_t clock);
int64_t sp_real_now(clockid_t clock);
void sp_waited_until(int64_t deadline);

typedef struct {
  const char *name;
  void *function;
} Binding;

void sp_rebind(const Binding *bindings, size_t count);
