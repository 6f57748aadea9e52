/* The wait of readTVarIO#, for which Cmm has no loop that rereads memory. */
#include "spindle.h"

#include <sched.h>

void sp_await_unlocked(SpTVar *var) {
  for (int tries = 0; LOAD(&var->mVersion) & 1; tries++)
    if (tries > 200) sched_yield();
}
