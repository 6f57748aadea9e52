/* par#, which is too frequent to send through the gate. Package conc empties the pool. */
#include "spindle.h"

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
