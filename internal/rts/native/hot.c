/* The C functions that compiled code calls too often to send through the gate. */
#include "spindle.h"

#include <sched.h>

/* ---- Safe calls: see Note [Safe calls] in package sched. ---- */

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
               !(machine->mQueued && sp_shared.mMonitorWanted);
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
  }
  return (StgRegTable *)machine->mR;
}

Capability *rts_lock(void) { return (Capability *)sp_lock(); }

void rts_unlock(Capability *cap) {
  (void)cap;
  sp_unlock();
}

/* ---- Sparks ---- */

StgInt newSpark(StgRegTable *registers, StgClosure *thunk) {
  SpMachine *machine = sp_machine(registers);
  uintptr_t tail = machine->mSparksTail;
  if (!machine->mSparksRing) return 1;
  StgHalfWord type = GET_CLOSURE_TAG(thunk) ? CONSTR : get_itbl(thunk)->type;
  if ((type < THUNK || type > THUNK_SELECTOR) && type != AP && type != AP_STACK) {
    machine->mSparksDud++;
  } else if (tail - LOAD(&machine->mSparksHead) > machine->mSparksMask) {
    machine->mSparksOverflowed++;
  } else {
    ((StgClosure **)machine->mSparksRing)[tail & machine->mSparksMask] = thunk;
    PUBLISH(&machine->mSparksTail, tail + 1);
    machine->mSparksCreated++;
    if (sp_shared.mHungry) sp_wake_thief();
  }
  return 1;
}

/* ---- Threads ---- */

static uint64_t id_of(StgPtr thread) { return *(uint64_t *)((char *)thread + SP_TSO_ID); }

bool eq_thread(StgPtr a, StgPtr b) { return a == b; }
int cmp_thread(StgPtr a, StgPtr b) { return (id_of(a) > id_of(b)) - (id_of(a) < id_of(b)); }
/* The result is long or StgThreadID, as the version of GHC has it. */
__typeof__(rts_getThreadId(NULL)) rts_getThreadId(StgPtr thread) { return id_of(thread); }

void rts_enableThreadAllocationLimit(StgPtr thread) {
  ((SpTSO *)thread)->mFlags |= SP_ALLOC_LIMITED;
  /* The next heap check sets a limit that is near enough. */
  ((SpMachine *)rts_unsafeGetMyCapability())->mHpLim = 0;
}

void rts_disableThreadAllocationLimit(StgPtr thread) { ((SpTSO *)thread)->mFlags &= ~SP_ALLOC_LIMITED; }

void sp_await_unlocked(SpTVar *var) {
  for (int tries = 0; LOAD(&var->mVersion) & 1; tries++)
    if (tries > 200) sched_yield();
}
