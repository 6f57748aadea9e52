/* The threads that Go starts for itself, and how they survive a fork.
 *
 * Before a fork each is stopped in a signal handler. The child starts a new thread
 * on each one's old stack and jumps into the handler's frame; returning from that
 * restores the registers, the signal mask and the signal stack. For this the
 * stacks must be ours, since glibc's fork reuses those that it allocated.
 *
 * It relies on Go keeping its per-thread state in one word of TLS, on its waits
 * tolerating EINTR, and on nothing using a stale thread id, which holds while
 * asynchronous preemption is off. */
#include "spindle.h"

#include <alloca.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum {
  /* glibc lets no program block or take this signal, and Go leaves it unblocked. */
  FREEZE_SIGNAL = 32,
  /* The top of a stack, where glibc builds a thread's descriptor and TLS. */
  HEADROOM = 64 << 10,
  GO_STACK = 256 << 10,
  RESTORER = 0x04000000,
};

typedef struct GoThread {
  struct GoThread *next;
  void *(*start)(void *), *argument;
  size_t size;
  pid_t id;
  uint32_t asked;
  uint32_t frozen_for; /* the number of a fork; a flag could be left over from the last */
  void *goroutine, *resume[5], *quit[5];
} GoThread;

static PER_THREAD GoThread *self;
static GoThread *threads;
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t fork_number = 1;
static bool freezing, quitting;
static void (*aside)(void);

static __attribute__((noinline)) void run_below_headroom(GoThread *thread) {
  char *gap = alloca(HEADROOM);
  __asm__ volatile("" ::"r"(gap) : "memory");
  thread->start(thread->argument);
  barf("a thread of Go's ended"); /* only a goroutine that locks its thread makes one end */
}

static void *thread_main(void *record) {
  GoThread *thread = self = record;
  pthread_setname_np(pthread_self(), "hs:go");
  STORE(&thread->id, gettid());
  if (__builtin_setjmp(thread->quit)) return NULL;
  if (!thread->frozen_for) run_below_headroom(thread);
  sp_goroutine = thread->goroutine;
  __builtin_longjmp(thread->resume, 1);
}

/* The record lies just above the stack. */
static int launch(GoThread *thread) {
  pthread_attr_t attributes;
  pthread_t handle;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, (char *)thread - thread->size, thread->size);
  int error = pthread_create(&handle, &attributes, thread_main, thread);
  if (!error) pthread_detach(handle);
  pthread_attr_destroy(&attributes);
  return error;
}

/* Go's references to pthread_create come here. Its second thread is sysmon, which
 * is left out: it would take processors from tasks in the middle of their work and
 * wake thousands of times a second. See Note [Go's processors] in package gohost. */
int sp_go_thread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
  static int created;
  (void)handle, (void)attributes;
  if (__atomic_add_fetch(&created, 1, __ATOMIC_SEQ_CST) == 2) return 0;
  size_t page = getpagesize(), size = GO_STACK + 2 * HEADROOM + ((sp_tls_size() + page - 1) & -page);
  char *memory = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  int error = ENOMEM;
  pthread_mutex_lock(&threads_lock);
  if (memory != MAP_FAILED) {
    GoThread *thread = (GoThread *)(memory + size);
    *thread = (GoThread){.next = threads, .start = start, .argument = argument, .size = size};
    threads = thread;
    error = launch(thread);
  }
  pthread_mutex_unlock(&threads_lock);
  if (error) sp_thread_refused(error);
  return 0;
}

/* Go allocates and frees a few bytes for each of its threads, for which libc would give that an arena. */
void *sp_go_malloc(size_t size) {
  static max_align_t pool[32];
  static size_t used;
  size_t units = size / sizeof *pool + 1, end = __atomic_add_fetch(&used, units, __ATOMIC_SEQ_CST);
  return end <= sizeof pool / sizeof *pool ? &pool[end - units] : malloc(size);
}

void sp_go_free(void *memory) { (void)memory; }

/* Go takes the size of its threads' stacks from here. */
int sp_go_stack_size(const pthread_attr_t *attributes, size_t *size) {
  (void)attributes;
  *size = GO_STACK;
  return 0;
}

struct kernel_sigaction {
  void (*handler)(int, siginfo_t *, void *);
  unsigned long flags;
  void (*restorer)(void);
  uint64_t mask;
};

static struct kernel_sigaction cancellation;
void sp_signal_return(void);

static void on_freeze(int number, siginfo_t *info, void *context) {
  if (info->si_code == SI_TIMER) return sp_take_sample(info, context);
  if (info->si_code != SI_QUEUE) { /* it is pthread_cancel's */
    if ((uintptr_t)cancellation.handler > (uintptr_t)SIG_IGN) cancellation.handler(number, info, context);
    return;
  }
  GoThread *thread = self;
  if (!thread) return; /* it is a nudge */
  uint32_t this_fork = LOAD(&fork_number);
  uintptr_t pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  /* Outside Go's code the thread may hold a lock of libc's. It will be asked again. */
  bool in_go = sp_is_go_code(pc);
  void (*errand)(void) = in_go ? __atomic_exchange_n(&aside, NULL, __ATOMIC_SEQ_CST) : NULL;
  if (errand) errand();
  if (LOAD(&freezing) && in_go) {
    thread->goroutine = sp_goroutine;
    if (__builtin_setjmp(thread->resume)) return;
    STORE(&thread->frozen_for, this_fork);
    while (LOAD(&fork_number) == this_fork) sp_futex_wait(&fork_number, this_fork, -1);
    if (LOAD(&quitting)) __builtin_longjmp(thread->quit, 1);
  }
  STORE(&thread->asked, 0);
}

/* The timers of package inspect send it too. */
void sp_take_signal(void) {
  struct kernel_sigaction before, action = {on_freeze, SA_SIGINFO | SA_ONSTACK | SA_RESTART | RESTORER, sp_signal_return, ~0ul};
  syscall(SYS_rt_sigaction, FREEZE_SIGNAL, &action, &before, sizeof action.mask);
  if (before.handler != on_freeze) cancellation = before;
}

static bool send_signal(pid_t thread) {
  siginfo_t info = {.si_signo = FREEZE_SIGNAL, .si_code = SI_QUEUE};
  return syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, FREEZE_SIGNAL, &info) == 0;
}

/* Ends a thread's ppoll, with no signal that belongs to the program. It is safe in a handler. */
void sp_nudge(pid_t thread) {
  sp_take_signal();
  send_signal(thread);
}

/* Lets a signal handler have a function run that is not safe in one. Go's threads are mostly asleep
 * in Go's code, and one that is runs it in a handler of its own. Their records are never freed. */
void sp_run_aside(void (*function)(void)) {
  STORE(&aside, function);
  for (GoThread *thread = LOAD(&threads); thread && !LOAD(&quitting); thread = thread->next)
    if (LOAD(&thread->id)) sp_nudge(thread->id);
}

/* Returns with all of them stopped and the list locked. */
void sp_freeze_go(void) {
  sp_take_signal();
  STORE(&freezing, true);
  for (;; sched_yield()) {
    bool all = true;
    pthread_mutex_lock(&threads_lock);
    for (GoThread *thread = threads; thread; thread = thread->next) {
      if (LOAD(&thread->frozen_for) == fork_number) continue;
      all = false;
      if (LOAD(&thread->id) && SWAP_IF(&thread->asked, 0, 1) && !send_signal(thread->id)) STORE(&thread->asked, 0);
    }
    if (all) return;
    pthread_mutex_unlock(&threads_lock);
  }
}

void sp_thaw_go(bool in_child) {
  STORE(&freezing, false);
  for (GoThread *thread = threads; thread && in_child; thread = thread->next) {
    thread->id = thread->asked = 0;
    int error = launch(thread);
    if (error) sp_thread_refused(error);
  }
  __atomic_add_fetch(&fork_number, 1, __ATOMIC_SEQ_CST);
  sp_futex_wake(&fork_number);
  pthread_mutex_unlock(&threads_lock);
}

/* Ends them all. No task may be in Go, nor enter it again. */
void sp_end_go(void) {
  sp_freeze_go();
  STORE(&quitting, true);
  sp_thaw_go(false);
}
