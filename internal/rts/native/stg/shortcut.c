/* The commonest changes of thread, without the trip to Go that would be most of their
 * cost. See Note [Shortcuts] in package capability. */
#include "spindle.h"

#include <stddef.h>

/* A runq.ring. */
typedef struct {
  SpTSO **slots;
  intptr_t size, reserved, head, tail, fresh;
} Ring;

_Static_assert(offsetof(Ring, head) == SP_RING_HEAD && offsetof(Ring, tail) == SP_RING_TAIL && offsetof(Ring, fresh) == SP_RING_FRESH, "ring");

#define QUEUED (*CAP(intptr_t, QUEUED))
#define THREAD(field) ((SpTSO *)(field))
#define STEP static inline __attribute__((always_inline))

/* Each step is compiled twice, so that one capability pays nothing for locks. */
STEP bool try_lock(uint32_t *lock, bool parallel) { return !parallel || SWAP_IF(lock, 0, 1); }

STEP void unlock(uint32_t *lock, bool parallel) {
  if (parallel) PUBLISH(lock, 0);
}

STEP bool has_room(Ring *ready) { return ready->tail - ready->head < ready->size; }

STEP void make_ready(SpMachine *machine, SpTSO *thread) {
  Ring *ready = CAP(Ring, READY);
  thread->mState = SP_RUNNABLE;
  ready->slots[ready->tail++ & (ready->size - 1)] = thread;
  ready->fresh++;
  QUEUED++;
}

/* Returns the thread whose turn is next, locked, if loading it needs nothing of Go. */
STEP SpTSO *lock_next(SpMachine *machine, bool parallel) {
  Ring *ready = CAP(Ring, READY);
  SpTSO *running = THREAD(machine->mTSO);
  if (QUEUED == 0 || QUEUED != ready->tail - ready->head || running->mFlags & SP_PROMISED) return NULL;
  SpTSO *next = ready->slots[ready->head & (ready->size - 1)];
  if ((sp_threaded && (running->mTask | next->mTask)) || !try_lock(&next->mLock, parallel)) return NULL;
  if (next->mState == SP_RUNNABLE && !next->mPending && (next->mFlags & (SP_UNCLAIMED | SP_ALLOC_LIMITED)) == SP_UNCLAIMED &&
      next->mDirty && ((SpStack *)next->mStack)->mDirty)
    return next;
  unlock(&next->mLock, parallel);
  return NULL;
}

/* Cap.Unload, Queue.Pop and Cap.Load. */
STEP void switch_to(SpMachine *machine, SpTSO *next, bool parallel) {
  SpTSO *running = THREAD(machine->mTSO);
  SpStack *stack = (SpStack *)next->mStack;
  int *error = (int *)((SpTask *)machine->mTask)->mErrno;
  int64_t counter_offset = machine->mHp + sizeof(W_) - machine->mDescriptorStart;
  ((SpStack *)running->mStack)->mSp = machine->mSp;
  ((StgTSO *)running)->alloc_limit -= counter_offset;
  running->mErrno = *error;
  running->mFlags = (running->mFlags | SP_PAUSED) & ~SP_URGENT;

  CAP(Ring, READY)->head++;
  QUEUED--;
  *CAP(intptr_t, URGENT_STREAK) = 0;
  ++*CAP(uint64_t, SWITCHES);

  uint64_t id = *(uint64_t *)((char *)next + SP_TSO_ID);
  *CAP(uint64_t, ORDER) = *CAP(uint64_t, ORDER) * SP_ORDER_FACTOR + id;
  *CAP(uint64_t, LAST_THREAD) = id;

  next->mCap = *CAP(intptr_t, NO);
  next->mState = SP_RUNNING;
  unlock(&next->mLock, parallel);
  ((StgTSO *)next)->alloc_limit += counter_offset;
  *error = next->mErrno;
  machine->mR[0] = next->mValue;
  next->mValue = 0;
  machine->mTSO = (uintptr_t)next;
  machine->mSp = stack->mSp;
  machine->mSpLim = (uintptr_t)(stack + 1) + RESERVED_STACK_WORDS * sizeof(W_);
}

/* Cap.waitForMVar, and the switch after it. */
STEP bool wait_for(SpMachine *machine, SpMVar *mvar, uintptr_t value, bool parallel) {
  SpTSO *running = THREAD(machine->mTSO), *first = THREAD(mvar->mWaiters), *next;
  if ((first && !(first->mDirty && THREAD(first->mPrev)->mDirty)) || !try_lock(&running->mLock, parallel)) return false;
  if (!running->mPending && (next = lock_next(machine, parallel))) {
    if (!first) first = running, mvar->mWaiters = running->mPrev = (uintptr_t)running;
    SpTSO *last = THREAD(first->mPrev);
    running->mNext = (uintptr_t)first, running->mPrev = (uintptr_t)last;
    last->mNext = first->mPrev = (uintptr_t)running;
    running->mWaitsOn = (uintptr_t)mvar, running->mValue = value;
    switch_to(machine, next, parallel);
    running->mState = value ? SP_PUTTING_MVAR : SP_TAKING_MVAR;
  }
  unlock(&running->mLock, parallel);
  return THREAD(machine->mTSO) != running;
}

/* Cap.take or Cap.put with a thread to wake, and Cap.offer. */
STEP bool wake_waiter(SpMachine *machine, SpMVar *mvar, uintptr_t value, bool parallel) {
  SpTSO *waiter = THREAD(mvar->mWaiters);
  if (!waiter || waiter->mState == SP_READING_MVAR || THREAD(machine->mTSO)->mFlags & SP_URGENT || !has_room(CAP(Ring, READY))) return false;
  SpTSO *after = THREAD(waiter->mNext), *before = THREAD(waiter->mPrev);
  if (!(waiter->mDirty && after->mDirty && before->mDirty) || (parallel && waiter->mFlags & SP_PINNED)) return false;
  if (parallel && sp_shared.mHungry) {
    uint64_t now = *CAP(uint64_t, SWITCHES) + 1;
    if (QUEUED > 0 && *CAP(uint64_t, FUSE_LIT) == now) return false;
    *CAP(uint64_t, FUSE_LIT) = now;
    /* A poke may zero the limit at any moment, and must not be undone. */
    uintptr_t limit = machine->mHpLim;
    if (machine->mHp + SP_FUSE_LENGTH < limit) SWAP_IF(&machine->mHpLim, limit, machine->mHp + SP_FUSE_LENGTH);
  }
  after->mPrev = (uintptr_t)before, before->mNext = (uintptr_t)after;
  waiter->mNext = waiter->mPrev = waiter->mWaitsOn = 0;
  mvar->mWaiters = after == waiter ? 0 : (uintptr_t)after;
  mvar->mTaker = *(uint64_t *)((value ? (uintptr_t)waiter : machine->mTSO) + SP_TSO_ID);
  machine->mR[0] = mvar->mValue;
  mvar->mValue = waiter->mValue;
  waiter->mValue = value;
  make_ready(machine, waiter);
  return true;
}

STEP bool on_mvar(SpMachine *machine, SpMVar *mvar, uintptr_t value, bool parallel) {
  bool done = false;
  if (!try_lock(&mvar->mLock, parallel)) return false;
  if (mvar->mInfo == (uintptr_t)&stg_MVAR_DIRTY_info && try_lock(CAP(uint32_t, QUEUE_LOCK), parallel)) {
    done = !value == !mvar->mValue ? wait_for(machine, mvar, value, parallel) : wake_waiter(machine, mvar, value, parallel);
    unlock(CAP(uint32_t, QUEUE_LOCK), parallel);
  }
  unlock(&mvar->mLock, parallel);
  return done;
}

STEP bool on_yield(SpMachine *machine, bool parallel) {
  SpTSO *running = THREAD(machine->mTSO), *next = NULL;
  if (!sp_threaded || running->mFlags & SP_URGENT || !try_lock(CAP(uint32_t, QUEUE_LOCK), parallel)) return false;
  if (has_room(CAP(Ring, READY)) && (next = lock_next(machine, parallel))) {
    switch_to(machine, next, parallel);
    __atomic_signal_fence(__ATOMIC_RELEASE); /* a thrower may unwind it as soon as it is runnable */
    make_ready(machine, running);
  }
  unlock(CAP(uint32_t, QUEUE_LOCK), parallel);
  return next;
}

/* takeMVar# if value is zero, putMVar# if not, and yield# if mvar is null. If it returns
 * nonzero, the machine has the stack and R1 to go on with. */
uintptr_t sp_shortcut(StgRegTable *registers, SpMVar *mvar, uintptr_t value) {
  SpMachine *machine = sp_machine(registers);
  if (!*CAP(bool, SHORTCUTS) || machine->mBudget <= 0 || machine->mAttention & ~SP_WANTS_BACKSTOP) return false;
  bool done;
  if (machine->mMode & SP_MODE_PARALLEL) {
    done = mvar ? on_mvar(machine, mvar, value, true) : on_yield(machine, true);
  } else {
    done = mvar ? on_mvar(machine, mvar, value, false) : on_yield(machine, false);
  }
  machine->mBudget -= done;
  return done;
}
