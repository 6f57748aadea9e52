/* Signals that Haskell handles. The handler never enters Go. With -threaded it
 * writes to base's timer manager; without, it queues the signal for the scheduler. */
#include "spindle.h"

#include <poll.h>
#include <sys/syscall.h>

StgInt nocldstop;

static int actions[NSIG]; /* the STG_SIG_ codes; zero is the default */
static sigset_t handled;
static PER_THREAD sigset_t before_blocking;
static int timer_manager = -1;

enum { QUEUE = 256 };
static struct {
  siginfo_t info;
  bool ready;
} queue[QUEUE];
static unsigned queue_head, queue_tail;
static pid_t sleeper; /* the thread in sp_await_events */

/* base's managers take orders of one byte, as GHC.Event.Control defines them. */
enum { MANAGER_DIES = 0xfe, MOST_MANAGERS = 1024 };
static int io_managers[MOST_MANAGERS]; /* each one's descriptor, plus one */
static int manager_wakeup = -1;

void setIOManagerWakeupFd(int fd) { STORE(&manager_wakeup, fd); }

void setIOManagerControlFd(uint32_t capability, int fd) {
  if (capability < MOST_MANAGERS) STORE(&io_managers[capability], fd + 1);
}

void ioManagerWakeup(void) {
  int fd = LOAD(&manager_wakeup);
  if (fd >= 0) (void)!write(fd, &(uint64_t){1}, sizeof(uint64_t));
}

static void order_to_die(int fd) {
  if (fd >= 0) (void)!write(fd, &(unsigned char){MANAGER_DIES}, 1);
}

void ioManagerDie(void) {
  order_to_die(__atomic_exchange_n(&timer_manager, -1, __ATOMIC_SEQ_CST));
  for (int i = 0; i < MOST_MANAGERS; i++) order_to_die(__atomic_exchange_n(&io_managers[i], 0, __ATOMIC_SEQ_CST) - 1);
}

static void tell_timer_manager(int fd, const siginfo_t *info) {
  /* The format is that of GHC.Event.Control. */
  unsigned char message[1 + sizeof *info] = {info->si_signo};
  memcpy(message + 1, info, sizeof *info);
  (void)!write(fd, message, sizeof message);
}

/* A full queue drops the signal, as the kernel drops one that is already pending. */
static void enqueue(const siginfo_t *info) {
  unsigned tail;
  do {
    tail = LOAD(&queue_tail);
    if (tail - LOAD(&queue_head) >= QUEUE) return;
  } while (!SWAP_IF(&queue_tail, tail, tail + 1));
  queue[tail % QUEUE].info = *info;
  STORE(&queue[tail % QUEUE].ready, true);
}

/* Ends the wait of a program without -threaded. */
void sp_rouse_scheduler(void) {
  pid_t waiting = LOAD(&sleeper);
  if (waiting && waiting != gettid()) sp_nudge(waiting);
}

static void tell_scheduler(void) {
  SpMachine *machine = (SpMachine *)sp_shared.mFirst;
  __atomic_or_fetch(&machine->mAttention, SP_WANTS_SIGNALS, __ATOMIC_SEQ_CST);
  machine->mHpLim = 0;
  sp_rouse_scheduler();
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  int saved = errno, fd = LOAD(&timer_manager);
  if (info->si_pid != getpid() || info->si_code > 0) sp_shared.mSignalled = 1;
  if (fd >= 0) {
    tell_timer_manager(fd, info);
  } else {
    enqueue(info);
    if (!sp_threaded) tell_scheduler();
  }
  errno = saved;
}

/* The caller, base's runHandlersPtr, frees the result. */
siginfo_t *sp_next_signal(void) {
  if (!LOAD(&queue[queue_head % QUEUE].ready)) return NULL;
  siginfo_t *info = sp_malloc(sizeof *info);
  *info = queue[queue_head % QUEUE].info;
  STORE(&queue[queue_head % QUEUE].ready, false);
  STORE(&queue_head, queue_head + 1);
  return info;
}

/* The child of a fork has no timer manager at first; what came meanwhile was queued. */
void setTimerManagerControlFd(int fd) {
  STORE(&timer_manager, fd);
  for (siginfo_t *info; fd >= 0 && (info = sp_next_signal()); free(info)) tell_timer_manager(fd, info);
}

void sp_forget_signals(void) {
  timer_manager = manager_wakeup = -1;
  memset(io_managers, 0, sizeof io_managers);
  memset(queue, 0, sizeof queue);
  queue_head = queue_tail = 0;
}

/* Waits for a descriptor, a timeout that is not negative, or a signal. libc would not block
 * the signal of a nudge. */
void sp_await_events(struct pollfd *fds, uintptr_t count, int64_t nanoseconds) {
  struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  uint64_t all = ~UINT64_C(0), before;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
  STORE(&sleeper, sp_task->mThread);
  if (!LOAD(&queue[queue_head % QUEUE].ready)) syscall(SYS_ppoll, fds, count, nanoseconds < 0 ? NULL : &limit, &before, sizeof before);
  STORE(&sleeper, 0);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

int stg_sig_install(int number, int code, void *mask) {
  struct sigaction action = {.sa_flags = SA_ONSTACK};
  if (code == STG_SIG_HAN || code == STG_SIG_RST) {
    action.sa_sigaction = on_signal;
    action.sa_flags |= SA_SIGINFO | (code == STG_SIG_RST ? SA_RESETHAND : 0);
  } else {
    action.sa_handler = code == STG_SIG_IGN ? SIG_IGN : SIG_DFL;
  }
  if (number == SIGCHLD && nocldstop) action.sa_flags |= SA_NOCLDSTOP;
  if (mask) action.sa_mask = *(sigset_t *)mask;
  if (number <= 0 || number >= NSIG || sigaction(number, &action, NULL) != 0) return STG_SIG_ERR;
  (action.sa_flags & SA_SIGINFO ? sigaddset : sigdelset)(&handled, number);
  int previous = __atomic_exchange_n(&actions[number], code, __ATOMIC_SEQ_CST);
  return previous ? previous : STG_SIG_DFL;
}

/* The process package calls these two around vfork, and in its child. */
void blockUserSignals(void) {
  sp_note_outside("the program started another process");
  sigprocmask(SIG_BLOCK, &handled, &before_blocking);
}

void unblockUserSignals(void) { sigprocmask(SIG_SETMASK, &before_blocking, NULL); }

static void ignore(int number) { (void)number; }

static void (*const defaults[NSIG])(int) = {[SIGPIPE] = ignore, [SIGQUIT] = sp_on_quit, [SIGTSTP] = sp_suspend_process};

/* A handler, unlike SIG_IGN, is not passed on to child processes. That of SIGPIPE makes a
 * system call fail, which is how an interruptible call is interrupted. The others are
 * conveniences, and give way to what the process has chosen. */
void sp_install_default_signals(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction before;
    if (!defaults[number] || sigaction(number, NULL, &before) != 0 || (number != SIGPIPE && before.sa_handler != SIG_DFL)) continue;
    sigaction(number, &(struct sigaction){.sa_handler = defaults[number], .sa_flags = SA_ONSTACK | (number == SIGPIPE ? 0 : SA_RESTART)}, NULL);
  }
}

void sp_remove_default_signals(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction now;
    bool ours = defaults[number] && sigaction(number, NULL, &now) == 0 && now.sa_handler == defaults[number];
    if (ours || sigismember(&handled, number) == 1) signal(number, SIG_DFL);
  }
}

int genericRaise(int number) { return raise(number); }
