#include "Rts.h"
#include <unistd.h>

static void count_thread(void *count, StgTSO *thread) { *(int *)count += thread != NULL; }
static void count_root(void *count, StgClosure *root) { *(int *)count += root != NULL; }

int while_paused(volatile long *counter, HsStablePtr action) {
  int threads = 0, roots = 0, before = rts_isPaused();
  PauseToken *token = rts_pause();
  long seen = *counter;
  usleep(20000);
  int still = rts_isPaused() && seen == *counter;
  rts_listThreads(count_thread, &threads);
  rts_listMiscRoots(count_root, &roots);
  Capability *cap = pauseTokenCapability(token);
  rts_evalIO(&cap, (HaskellObj)deRefStablePtr(action), NULL);
  rts_resume(token);
  return !before && still && threads >= 2 && roots > 0 && !rts_isPaused();
}
