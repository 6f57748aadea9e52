/* The thread behind host.Pager. It is not a task, since a fault can take milliseconds and
 * nothing may wait for it: not a fork, and not a stop of Go's world. */
#include "spindle.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, POPULATE_WRITE = 23 };

static SpPager *running;
static pthread_t thread;
static pid_t process; /* the child of a fork does not have the thread */
static bool stopping;

static void *take_faults(void *orders) {
  SpPager *pager = orders;
  pthread_setname_np(pthread_self(), "hs:pager");
  for (uintptr_t done = 0, advised = 0;;) {
    uint32_t order = LOAD(&pager->mOrders);
    if (LOAD(&stopping)) break;
    uintptr_t step = LOAD(&pager->mStep), from = LOAD(&pager->mFrom);
    uintptr_t at = ((done > from ? done : from) + step - 1) & -step;
    if (!at || at + step > LOAD(&pager->mTo)) {
      sp_futex_wait(&pager->mOrders, order, -1);
      continue;
    }
    if (step == HUGE_PAGE) madvise((void *)at, step, MADV_HUGEPAGE);
    madvise((void *)at, step, POPULATE_WRITE);
    /* The page stays huge. Left on, the advice would let the kernel fill it up again once parts
     * have been released. Skipped steps get the same, or each would split the mapping. */
    if (step == HUGE_PAGE) {
      if (!advised) advised = at;
      madvise((void *)advised, at + step - advised, MADV_NOHUGEPAGE);
      advised = at + step;
    }
    done = at + step;
  }
  return NULL;
}

/* The program does as well without it, only more slowly, so a refusal is not an error. */
void sp_start_pager(SpPager *pager) {
  int saved = errno;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_create(&thread, NULL, take_faults, pager) == 0) running = pager, process = getpid();
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  errno = saved;
}

void sp_stop_pager(void) {
  if (process != getpid()) return;
  STORE(&stopping, true);
  __atomic_add_fetch(&running->mOrders, 1, __ATOMIC_SEQ_CST);
  sp_futex_wake(&running->mOrders);
  pthread_join(thread, NULL);
}
