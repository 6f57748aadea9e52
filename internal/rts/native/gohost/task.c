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
  /* Every handler runs on the signal stack, whoever installed it: see libc/interpose.c. */
  SIGNAL_STACK = 1 << 20,
  TASK_MEMORY = SIGNAL_STACK + SIDE_STACK,
};
enum { AWAKE, SIGNALLED, ASLEEP };

static SpTask *tasks, *spare_tasks;
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t gate_closed; /* while a fork needs every other task to stay out of Go */

static pthread_key_t exit_key;

void sp_futex_wait(uint32_t *word, uint32_t expected, int64_t nanoseconds) {
  int saved = errno;
  struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, nanoseconds < 0 ? NULL : &limit, NULL, 0);
  errno = saved;
}

void sp_futex_wake(uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0); }

static void enter_go(SpTask *task) {
  for (STORE(&task->mInGo, 1); LOAD(&gate_closed); STORE(&task->mInGo, 1)) {
    STORE(&task->mInGo, 0);
    sp_futex_wait(&gate_closed, 1, -1);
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
  enter_go(task);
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

uintptr_t sp_request(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uint32_t op) {
  int saved = errno;
  SpTask *known = sp_task, *task = known;
  if (!task) {
    if (!sp_shared.mStarted) barf("a function of the runtime was called before hs_init");
    task = new_task(0);
    pthread_setspecific(exit_key, task);
  }
  task->mOp = op;
  task->mArgs[0] = a, task->mArgs[1] = b, task->mArgs[2] = c, task->mArgs[3] = d, task->mArgs[4] = e;
  if (known) {
    if (!task->mInGo) enter_go(task);
    sp_gate_switch(task);
  } else {
    /* Go unblocks some signals on a thread that is new to it. */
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
  enter_go(task);
}

static void *run_job(void *task) {
  first_switch(task);
  end_task(task);
  return NULL;
}

void sp_thread_refused(int error) {
  errorBelch("the system refused another OS thread: %s. Check `ulimit -u`, `ulimit -v` and the cgroup's pids.max; "
             "each safe foreign call that blocks needs a thread", strerror(error));
  _exit(EXIT_FAILURE);
}

/* `*started` is set before the thread runs. */
void sp_start_task(uintptr_t job, SpTask **started) {
  int saved = errno;
  pthread_t thread;
  int error = pthread_create(&thread, NULL, run_job, *started = new_task(job));
  if (error) sp_thread_refused(error);
  pthread_detach(thread);
  errno = saved;
}

/* Returns with every other task outside Go and the list locked. */
void sp_close_gate(void) {
  STORE(&gate_closed, 1);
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
  STORE(&gate_closed, 0);
  sp_futex_wake(&gate_closed);
}
