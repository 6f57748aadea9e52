/* A thread's way into Go: see package gate. */
#include "spindle.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

void sp_gate_switch(SpTask *task);
void sp_gate_first(SpTask *task, void *stack_top);

enum {
  /* Go's scheduler runs on the side stack, and assumes 32 KB of it. */
  SIDE_STACK = 64 << 10,
  /* Every handler runs on the signal stack, whoever installed it: see libc/handlers.c. */
  SIGNAL_STACK = 1 << 20,
  TASK_MEMORY = SIGNAL_STACK + SIDE_STACK,
};
enum { AWAKE, SIGNALLED, ASLEEP };

static SpTask *tasks, *spare_tasks;
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
/* The gate is closed while a fork needs every other task to stay out of Go, and ended by hs_exit. */
enum { OPEN, CLOSED, ENDED };
static uint32_t gate;

static pthread_key_t exit_key;

void sp_futex_wait(uint32_t *word, uint32_t expected, int64_t nanoseconds) {
  int saved = errno;
  struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, nanoseconds < 0 ? NULL : &limit, NULL, 0);
  errno = saved;
}

void sp_futex_wake(uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0); }

/* Returns false if there is no Go to enter any more. */
static bool enter_go(SpTask *task) {
  for (;;) {
    STORE(&task->mInGo, 1);
    uint32_t state = LOAD(&gate);
    if (state == OPEN) return true;
    STORE(&task->mInGo, 0);
    if (state == ENDED) return false;
    sp_futex_wait(&gate, CLOSED, -1);
  }
}

static void leave_go(SpTask *task) { PUBLISH(&task->mInGo, 0); }

/* The record lies at the top of the task's side stack. A spare one comes with the Go
 * side of a thread that has ended. */
static SpTask *new_task(uintptr_t job) {
  pthread_mutex_lock(&tasks_lock);
  SpTask *task = spare_tasks;
  if (task) {
    spare_tasks = (SpTask *)task->mNext;
  } else {
    char *memory = mmap(NULL, TASK_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) sp_thread_refused(errno);
    task = (SpTask *)((uintptr_t)(memory + TASK_MEMORY - sizeof *task) & -64);
    task->mMemory = (uintptr_t)memory;
  }
  *task = (SpTask){.mMemory = task->mMemory, .mGoroutine = task->mGoroutine, .mGoSP = task->mGoSP, .mGoBP = task->mGoBP,
                   .mJob = job, .mForeign = 1, .mNext = (uintptr_t)tasks};
  tasks = task;
  pthread_mutex_unlock(&tasks_lock);
  return task;
}

static void first_switch(SpTask *task) {
  sp_task = task;
  task->mThread = gettid();
  task->mErrno = (uintptr_t)&errno;
  stack_t existing;
  if (sigaltstack(NULL, &existing) == 0 && existing.ss_flags & SS_DISABLE)
    sigaltstack(&(stack_t){.ss_sp = (void *)task->mMemory, .ss_size = SIGNAL_STACK}, NULL);
  if (!enter_go(task)) return;
  if ((sp_goroutine = (void *)task->mGoroutine)) {
    sp_gate_switch(task);
  } else {
    sp_gate_first(task, task);
  }
}

static void end_task(SpTask *task) {
  leave_go(task);
  task->mGoroutine = (uintptr_t)sp_goroutine;
  sp_goroutine = NULL;
  sp_task = NULL;
  stack_t current;
  if (sigaltstack(NULL, &current) == 0 && current.ss_sp == (void *)task->mMemory) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  pthread_mutex_lock(&tasks_lock);
  SpTask **link = &tasks;
  while (*link != task) link = (SpTask **)&(*link)->mNext;
  *link = (SpTask *)task->mNext;
  task->mNext = (uintptr_t)spare_tasks;
  spare_tasks = task;
  pthread_mutex_unlock(&tasks_lock);
}

static void thread_exits(void *task) {
  sp_leave();
  end_task(task);
}

/* Go's one call of pthread_key_create comes here. Its destructor would end the Go side. */
int sp_go_key_create(pthread_key_t *key, void (*destructor)(void *)) {
  (void)destructor;
  int error = pthread_key_create(&exit_key, thread_exits);
  return error ? error : pthread_key_create(key, NULL);
}

static void refuse_early_call(void) {
  errorBelch("RTS is not initialised; call hs_init() first");
  stg_exit(EXIT_FAILURE);
}

/* After hs_exit every request is answered with zero. */
uintptr_t sp_request(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uint32_t op) {
  int saved = errno;
  SpTask *known = sp_task, *task = known;
  if (!task) {
    if (!sp_shared.mStarted) refuse_early_call();
    task = new_task(0);
    pthread_setspecific(exit_key, task);
  }
  if (known && !task->mInGo && !enter_go(task)) return 0;
  task->mOp = op;
  task->mArgs[0] = a, task->mArgs[1] = b, task->mArgs[2] = c, task->mArgs[3] = d, task->mArgs[4] = e;
  if (known) {
    sp_gate_switch(task);
  } else {
    /* Go unblocks the signals of faults on a thread that is new to it. */
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    first_switch(task);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
  }
  if (task->mKeeps) {
    task->mKeeps = 0;
    sp_keep_capability(task, (SpMachine *)task->mKept);
  }
  if (task->mForeign) leave_go(task);
  errno = saved;
  return task->mResult;
}

void sp_park(SpTask *task, int64_t nanoseconds) {
  leave_go(task);
  if (SWAP_IF(&task->mWake, AWAKE, ASLEEP)) sp_futex_wait(&task->mWake, ASLEEP, nanoseconds);
  if (!enter_go(task)) sp_end_thread();
}

/* sp_park for descriptors. */
void sp_park_on_files(void *pollfds, uintptr_t count, int64_t nanoseconds) {
  struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  leave_go(sp_task);
  syscall(SYS_ppoll, pollfds, count, nanoseconds < 0 ? NULL : &limit, NULL, 0);
  if (!enter_go(sp_task)) sp_end_thread();
}

/* The way out for a thread that the runtime started. pthread_exit would need libgcc_s. */
static PER_THREAD void *job_ends[5];

static void *run_job(void *task) {
  if (!__builtin_setjmp(job_ends)) first_switch(task);
  end_task(sp_task);
  return NULL;
}

void sp_thread_refused(int error) {
  errorBelch("the system refused another OS thread: %s. Check `ulimit -u`, `ulimit -v` and the cgroup's pids.max; "
             "each safe foreign call that blocks needs a thread", strerror(error));
  _exit(EXIT_FAILURE);
}

/* `*started` is set before the thread runs. That starts with every signal blocked, and keeps
 * the mask that it would have had for when it runs Haskell. */
void sp_start_task(uintptr_t job, SpTask **started) {
  int saved = errno;
  pthread_t thread;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  SpTask *task = *started = new_task(job);
  task->mDeaf = 1;
  memcpy(&task->mSignalMask, sp_task->mDeaf ? (void *)&sp_task->mSignalMask : &before, sizeof task->mSignalMask);
  int error = pthread_create(&thread, NULL, run_job, task);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error) sp_thread_refused(error);
  pthread_detach(thread);
  errno = saved;
}

/* Returns with every other task outside Go and the list locked. */
void sp_close_gate(void) {
  STORE(&gate, CLOSED);
  for (;; sched_yield()) {
    pthread_mutex_lock(&tasks_lock);
    SpTask *inside = tasks;
    while (inside && (inside == sp_task || !LOAD(&inside->mInGo))) inside = (SpTask *)inside->mNext;
    if (!inside) return;
    pthread_mutex_unlock(&tasks_lock);
  }
}

void sp_open_gate(bool in_child) {
  if (in_child) {
    /* The records stay, since Go may still look at them. */
    for (SpTask *task = tasks; task; task = (SpTask *)task->mNext)
      if (task != sp_task) munmap((void *)task->mMemory, SIGNAL_STACK);
    tasks = sp_task;
    tasks->mNext = 0;
    tasks->mThread = gettid();
  }
  pthread_mutex_unlock(&tasks_lock);
  STORE(&gate, OPEN);
  sp_futex_wake(&gate);
}

/* A safe call that has stayed out of Go holds one of Go's processors. This thread makes a
 * request in the place of each such task, and its Go side answers as a released one. */
void sp_release_callers(void) {
  void *own = sp_goroutine;
  sp_close_gate();
  for (SpTask *task = tasks; task; task = (SpTask *)task->mNext) {
    if (task == sp_task || !task->mKept || task->mReleased) continue;
    sp_goroutine = (void *)task->mGoroutine;
    task->mOp = SP_OP_NOTHING;
    sp_gate_switch(task);
  }
  sp_goroutine = own;
  sp_open_gate(false);
}

/* Follows sp_close_gate. Each parked task ends now, and each other one when it comes back. */
void sp_end_tasks(void) {
  STORE(&gate, ENDED);
  sp_futex_wake(&gate);
  for (SpTask *task = tasks; task; task = (SpTask *)task->mNext) {
    STORE(&task->mWake, SIGNALLED);
    sp_futex_wake(&task->mWake);
  }
  pthread_mutex_unlock(&tasks_lock);
}

/* As on stock, a thread that is in a call of Haskell when that shuts down does not return. */
void sp_end_thread(void) {
  STORE(&sp_task->mCallsOut, 0);
  if (sp_task->mJob) __builtin_longjmp(job_ends, 1);
  pthread_exit(NULL);
}

/* Reports the foreign calls that hs_exit found under way, and interrupts those that allow it. */
bool sp_calls_remain(void) {
  bool any = false;
  pthread_mutex_lock(&tasks_lock);
  for (SpTask *task = tasks; task; task = (SpTask *)task->mNext) {
    if (!LOAD(&task->mCallsOut)) continue;
    any = true;
    if (task->mInterruptible) tgkill(getpid(), task->mThread, SIGPIPE);
  }
  pthread_mutex_unlock(&tasks_lock);
  return any;
}
