#define THREADED_RTS
#include "Rts.h"

static Mutex lock;
static Condition changed;
static HsInt value, done;

static void *increase(void *unused) {
  pthread_mutex_lock(&lock);
  value++, done = 1;
  signalCondition(&changed);
  pthread_mutex_unlock(&lock);
  return unused;
}

HsInt hand_over(HsInt n) {
  OSThreadId thread;
  initMutex(&lock);
  initCondition(&changed);
  value = n;
  pthread_mutex_lock(&lock);
  if (createOSThread(&thread, "increase", (OSThreadProc *)increase, NULL) != 0) return -1;
  while (!done) waitCondition(&changed, &lock);
  pthread_mutex_unlock(&lock);
  return value;
}

/* A byte array of that many ones, which is pinned if it has an alignment. */
HsStablePtr new_filled(HsInt words, HsInt alignment) {
  Capability *cap = rts_unsafeGetMyCapability();
  W_ size = sizeofW(StgArrBytes) + words;
  StgArrBytes *array = (StgArrBytes *)(alignment ? allocatePinned(cap, size, alignment, sizeof *array) : allocate(cap, size));
  SET_ARR_HDR(array, &stg_ARR_WORDS_info, CCS_SYSTEM, words * sizeof(W_));
  for (HsInt i = 0; i < words; i++) array->payload[i] = !alignment || (W_)array->payload % alignment == 0;
  return getStablePtr((StgPtr)array);
}

HsInt filled_sum(HsStablePtr pointer) {
  StgArrBytes *array = (StgArrBytes *)deRefStablePtr(pointer);
  HsInt sum = 0;
  for (W_ i = 0; i < array->bytes / sizeof(W_); i++) sum += array->payload[i];
  return sum;
}
