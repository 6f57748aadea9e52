#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include "HsFFI.h"

struct job { HsStablePtr mvar; int *result, n; };

static void *work(void *arg) {
  struct job job = *(struct job *)arg;
  free(arg);
  if (job.n % 3 == 0) usleep(2000); /* some arrive when the runtime is idle */
  *job.result = 2 * job.n;
  hs_try_putmvar(job.n % 2 ? 0 : -1, job.mvar);
  hs_thread_done();
  return 0;
}

void put_later(HsStablePtr mvar, int *result, int n) {
  struct job *job = malloc(sizeof *job);
  *job = (struct job){ mvar, result, n };
  pthread_t thread;
  if (pthread_create(&thread, 0, work, job) != 0) abort();
  pthread_detach(thread);
}
