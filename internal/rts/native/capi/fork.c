/* forkProcess. Package process stops the world first and tidies up in the child. */
#include "spindle.h"

/* Returns a process id, zero in the child, or an error number negated. */
intptr_t sp_fork(void) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  /* Tasks go first: one may need a thread of Go's in order to get out of Go. */
  sp_close_gate();
  pthread_mutex_lock(&sp_tables);
  sp_freeze_go();
  pid_t child = fork();
  int error = errno;
  sp_thaw_go(child == 0);
  pthread_mutex_unlock(&sp_tables);
  if (child == 0) sp_forget_signals(), sp_forget_dump();
  sp_open_gate(child == 0);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return child < 0 ? -error : child;
}

pid_t forkProcess(HsStablePtr *action) {
  sp_note_outside("the program forked");
  Capability *cap = rts_lock();
  intptr_t child = sp_fork_process(&cap);
  if (child == 0) {
    rts_evalStableIOMain(&cap, action, NULL);
    rts_checkSchedStatus("forkProcess", cap);
    rts_unlock(cap);
    shutdownHaskellAndExit(EXIT_SUCCESS, 0);
  }
  rts_unlock(cap);
  if (child > 0) return child;
  errno = -child;
  return -1;
}
