/* Safe calls, which mostly need nothing of Go. See Note [Safe calls] in package world. */
#include "spindle.h"

static SpSite sites[4096];

static inline bool asked(SpMachine *machine) { return machine->mAttention & ~SP_WANTS_BACKSTOP; }

void *suspendThread(StgRegTable *registers, bool interruptible) {
  SpTask *task = sp_task;
  SpMachine *machine = sp_machine(registers);
  uint32_t place = (uintptr_t)__builtin_return_address(0);
  SpSite *site = &sites[place * 0x9E3779B1u >> 20];
  task->mSite = (uintptr_t)site;
  task->mInterruptible = interruptible;
  bool quick = site->mQuick >= SP_HOT_SITE && !sp_shared.mCrowded && !asked(machine) &&
               !(*CAP(intptr_t, QUEUED) && sp_shared.mMonitorWanted);
  if (quick || sp_suspend()) sp_keep_capability(task, machine);
  return task;
}

StgRegTable *resumeThread(void *token) {
  SpTask *task = token;
  SpMachine *machine = (SpMachine *)task->mKept;
  bool reclaimed = machine && SWAP_IF(&machine->mCaller, (uintptr_t)task, 0);
  if (reclaimed && --machine->mBudget >= 0 && machine->mTSO && !task->mReleased && !asked(machine)) {
    task->mForeign = 0;
    task->mInGo = 1; /* no fork can be under way while it holds a capability */
  } else {
    machine = sp_resume(reclaimed);
    if (!machine) sp_end_thread();
  }
  return (StgRegTable *)machine->mR;
}

Capability *rts_lock(void) {
  SpMachine *machine = sp_lock();
  if (machine) return (Capability *)machine;
  errorBelch("Haskell was entered after hs_exit");
  stg_exit(EXIT_FAILURE);
}

void rts_unlock(Capability *cap) {
  (void)cap;
  sp_unlock();
}
