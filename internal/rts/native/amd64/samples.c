/* Copies what a thread is doing, for package inspect to make sense of. See Note [Looking without stopping] there. */
#include "spindle.h"

#include <stddef.h>
#include <ucontext.h>

enum { RED_ZONE = 128, DEEPEST_SAVE = 512 };

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The machine's stack pointer while the task runs Haskell code: see sp_gate_enter. */
static uintptr_t *haskell_level(SpTask *task) { return (uintptr_t *)((task->mMachineSP & -16) - SP_SPILL_SPACE - RED_ZONE - 8); }

static uintptr_t end_of(SpStack *stack) { return (uintptr_t)(stack + 1) + stack->mWords * sizeof(W_); }

static bool lies_in(SpStack *stack, uintptr_t sp) { return sp % sizeof(W_) == 0 && sp >= (uintptr_t)(stack + 1) && sp < end_of(stack); }

static void copy_thread(SpSample *sample, SpTSO *thread, uintptr_t sp) {
  sample->mID = *(uint64_t *)((char *)thread + SP_TSO_ID);
  StgArrBytes *label = (StgArrBytes *)thread->mLabel;
  if (label) memcpy(sample->mLabel, label->payload, sample->mLabelBytes = stg_min(label->bytes, sizeof sample->mLabel));
  for (SpStack *stack = (SpStack *)thread->mStack; lies_in(stack, sp) && sample->mWords < COUNT(sample->mStack); sp = stack->mSp) {
    size_t words = stg_min((end_of(stack) - sp) / sizeof(W_), COUNT(sample->mStack) - sample->mWords);
    memcpy(sample->mStack + sample->mWords, (void *)sp, words * sizeof(W_));
    sample->mWords += words;
    stack = ((SpStack **)end_of(stack))[-1];
    if (!stack || stack->mInfo != (uintptr_t)&stg_STACK_info) break;
  }
}

/* `lowest` bounds the machine's stack, and `sp` is what may be Haskell's stack pointer. */
static void look(SpSample *sample, SpTask *task, uintptr_t *lowest, uintptr_t sp) {
  SpMachine *machine = (SpMachine *)task->mHolds;
  SpTSO *thread = NULL;
  bool in_call = task->mForeign;
  if (machine && (!in_call || machine->mCaller == (uintptr_t)task)) {
    thread = (SpTSO *)machine->mTSO;
  } else if (in_call && task->mDetached) {
    thread = *(SpTSO **)task->mDetached;
  }
  if (!thread) return;
  SpStack *stack = (SpStack *)thread->mStack;
  uintptr_t *level = haskell_level(task);
  sample->mSafe = in_call;
  if (lowest) {
    while (sample->mCallWords < COUNT(sample->mCall) && level - sample->mCallWords > lowest) sample->mCall[sample->mCallWords] = level[-1 - (int)sample->mCallWords], sample->mCallWords++;
    /* An unsafe call that has a use for Sp's register has saved it. */
    for (uintptr_t *saved = level - 1; !lies_in(stack, sp) && saved >= lowest && level - saved < DEEPEST_SAVE; saved--) sp = *saved;
  } else if (machine) {
    sp = machine->mSp;
  }
  copy_thread(sample, thread, in_call ? stack->mSp : sp);
}

static void clear(SpSample *sample) { memset(&sample->mTicks, 0, offsetof(SpSample, mLabel) - offsetof(SpSample, mTicks)); }

/* For a task that is asleep in C. The caller keeps the collector out. */
void sp_look_at(SpSample *sample, SpTask *task) {
  clear(sample);
  look(sample, task, haskell_level(task) - COUNT(sample->mCall), 0);
}

/* The handler of a timer on the thread's processor time. */
void sp_take_sample(siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  SpTask *task = sp_task;
  SpSamples *all = (SpSamples *)sp_shared.mSamples;
  if (!task || !all) return;
  SpSample *sample = (SpSample *)all->mSlots + __atomic_fetch_add(&all->mNext, 1, __ATOMIC_RELAXED) % all->mCount;
  if (!SWAP_IF(&sample->mState, SP_SAMPLE_FREE, SP_SAMPLE_BUSY)) {
    __atomic_add_fetch(&all->mLost, 1, __ATOMIC_RELAXED);
    return;
  }
  clear(sample);
  uintptr_t pc = registers[REG_RIP], rsp = registers[REG_RSP];
  sample->mTicks = 1 + info->si_overrun;
  sample->mPC = pc;
  sample->mInGo = sp_is_go_code(pc) || rsp >> 32 == SP_GO_HEAP >> 32 || rsp - task->mMemory < (uintptr_t)task - task->mMemory ||
                  (rsp > (uintptr_t)haskell_level(task) + SP_SPILL_SPACE && task->mInGo);
  __atomic_add_fetch(&sp_shared.mLookers, 1, __ATOMIC_SEQ_CST);
  if (!(sample->mCollecting = LOAD(&sp_shared.mCollecting))) look(sample, task, sample->mInGo ? NULL : (uintptr_t *)rsp, registers[REG_RBP]);
  __atomic_sub_fetch(&sp_shared.mLookers, 1, __ATOMIC_SEQ_CST);
  sample->mOwn = task->mJob && !task->mDetached && task->mForeign && !sample->mID;
  if (sample->mID && !task->mForeign) {
    SpMachine *machine = (SpMachine *)task->mHolds;
    sample->mTripped = machine->mHpLim == 0;
    sample->mClock = registers[REG_R13] == (greg_t)machine->mR && !sample->mCallWords ? registers[REG_R12] - machine->mBudget : machine->mBudget;
  }
  PUBLISH(&sample->mState, SP_SAMPLE_READY);
}
