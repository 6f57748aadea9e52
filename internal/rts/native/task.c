/* A thread's way into Go: see package gate. */
#include "spindle.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

void sp_gate_switch(SpTask *task);
void sp_gate_first(SpTask *task, void *stack_top);

/* Go's scheduler runs on this stack, and assumes 32 KB of it. */
enum { SIDE_STACK = 64 << 10 };
enum { AWAKE, SIGNALLED, ASLEEP };

PER_THREAD SpTask *sp_task;
SpShared sp_shared;
static pthread_key_t exit_key;

void sp_futex_wait(uint32_t *word, uint32_t expected, int64_t nanoseconds) {
  int saved = errno;
  struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, nanoseconds < 0 ? NULL : &limit, NULL, 0);
  errno = saved;
}

void sp_futex_wake(uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0); }

/* The record lies at the top of the task's side stack. */
static SpTask *new_task(uintptr_t job) {
  char *stack = mmap(NULL, SIDE_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return NULL;
  SpTask *task = (SpTask *)((uintptr_t)(stack + SIDE_STACK - sizeof *task) & -64);
  *task = (SpTask){.mSideStack = (uintptr_t)stack, .mJob = job, .mForeign = 1, .mReleased = 1};
  return task;
}

static void free_task(SpTask *task) { munmap((void *)task->mSideStack, SIDE_STACK); }

static void first_switch(SpTask *task) {
  sp_task = task;
  task->mThread = gettid();
  task->mErrno = (uintptr_t)&errno;
  sp_gate_first(task, task);
}

static void thread_exits(void *task) {
  sp_leave();
  sp_task = NULL;
  free_task(task);
}

/* Destructors run in the order of their keys, and ours must come before Go's. */
void sp_init_tasks(void) { pthread_key_create(&exit_key, thread_exits); }

uintptr_t sp_request(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uint32_t op) {
  int saved = errno;
  SpTask *known = sp_task, *task = known;
  if (!task) {
    if (!sp_shared.mStarted) barf("a function of the runtime was called before hs_init");
    if (!(task = new_task(0))) barf("out of memory for a thread that calls Haskell");
    pthread_setspecific(exit_key, task);
  }
  task->mOp = op;
  task->mArgs[0] = a, task->mArgs[1] = b, task->mArgs[2] = c, task->mArgs[3] = d, task->mArgs[4] = e;
  if (known) {
    sp_gate_switch(task);
  } else {
    /* Go unblocks some signals on a thread that is new to it. */
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    first_switch(task);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
  }
  errno = saved;
  return task->mResult;
}

void sp_park(SpTask *task, int64_t nanoseconds) {
  if (SWAP_IF(&task->mWake, AWAKE, ASLEEP)) sp_futex_wait(&task->mWake, ASLEEP, nanoseconds);
}

static void *run_job(void *task) {
  first_switch(task);
  sp_task = NULL;
  free_task(task);
  return NULL;
}

/* Returns an error number. `*started` is set before the thread runs. */
uintptr_t sp_start_task(uintptr_t job, SpTask **started) {
  int saved = errno, error = ENOMEM;
  if ((*started = new_task(job))) {
    pthread_t thread;
    if (!(error = pthread_create(&thread, NULL, run_job, *started))) pthread_detach(thread);
  }
  errno = saved;
  return error;
}
