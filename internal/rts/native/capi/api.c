/* Calling Haskell from C, as RtsAPI.h and HsFFI.h give it. */
#include "spindle.h"

extern StgClosure HS_False_closure, HS_True_closure;
extern StgClosure HS_unpackCString_closure, HS_runMainIO_closure;

static PER_THREAD SchedulerStatus last_status;

/* No collection happens between rts_lock and an evaluation, so objects stay put. */
static StgClosure *make(Capability *cap, const void *info, size_t bytes) {
  SpMachine *machine = (SpMachine *)cap;
  if (machine->mHp + bytes >= machine->mNurseryEnd) return sp_allocate(info, bytes);
  StgClosure *object = (StgClosure *)(machine->mHp + sizeof(W_));
  machine->mHp += bytes;
  object->header.info = info;
#if defined(PROFILING)
  object->header.prof.ccs = CCS_MAIN;
#endif
  return object;
}

/* `Stored` is the type that the constructor's one word holds. */
#define BOXED(Name, Stored, constructor) \
  extern const char constructor[]; \
  HaskellObj rts_mk##Name(Capability *cap, Hs##Name value) { \
    StgClosure *box = make(cap, constructor, sizeof(StgHeader) + sizeof(W_)); \
    Stored stored = (Stored)value; \
    memcpy(box->payload, &stored, sizeof stored); \
    return TAG_CLOSURE(1, box); \
  } \
  Hs##Name rts_get##Name(HaskellObj box) { \
    Hs##Name value; \
    memcpy(&value, UNTAG_CLOSURE(box)->payload, sizeof value); \
    return value; \
  }

BOXED(Char, W_, HS_Czh_con_info)
BOXED(Int, I_, HS_Izh_con_info)
BOXED(Int8, I_, HS_I8zh_con_info)
BOXED(Int16, I_, HS_I16zh_con_info)
BOXED(Int32, I_, HS_I32zh_con_info)
BOXED(Int64, I_, HS_I64zh_con_info)
BOXED(Word, W_, HS_Wzh_con_info)
BOXED(Word8, W_, HS_W8zh_con_info)
BOXED(Word16, W_, HS_W16zh_con_info)
BOXED(Word32, W_, HS_W32zh_con_info)
BOXED(Word64, W_, HS_W64zh_con_info)
BOXED(Float, float, HS_Fzh_con_info)
BOXED(Double, double, HS_Dzh_con_info)
BOXED(Ptr, W_, HS_Ptr_con_info)
BOXED(FunPtr, W_, HS_FunPtr_con_info)
BOXED(StablePtr, W_, HS_StablePtr_con_info)

HaskellObj rts_mkBool(Capability *cap, HsBool value) {
  (void)cap;
  return value ? TAG_CLOSURE(2, &HS_True_closure) : TAG_CLOSURE(1, &HS_False_closure);
}

/* A constructor's number is where other info tables have their SRT. */
HsBool rts_getBool(HaskellObj value) { return get_itbl(UNTAG_CLOSURE(value))->srt != 0; }

HaskellObj rts_apply(Capability *cap, HaskellObj function, HaskellObj argument) {
  StgThunk *thunk = (StgThunk *)make(cap, &stg_ap_2_upd_info, sizeof(StgThunkHeader) + 2 * sizeof(W_));
  thunk->payload[0] = function;
  thunk->payload[1] = argument;
  return (HaskellObj)thunk;
}

HaskellObj rts_mkString(Capability *cap, char *text) {
  return rts_apply(cap, &HS_unpackCString_closure, rts_mkPtr(cap, text));
}

void rts_eval(Capability **cap, HaskellObj p, HaskellObj *result) { last_status = sp_eval(SP_EVAL_PURE, cap, p, result); }
void rts_evalIO(Capability **cap, HaskellObj p, HaskellObj *result) { last_status = sp_eval(SP_EVAL_STRICT_IO, cap, p, result); }
void rts_evalLazyIO(Capability **cap, HaskellObj p, HaskellObj *result) { last_status = sp_eval(SP_EVAL_LAZY_IO, cap, p, result); }

void rts_inCall(Capability **cap, HaskellObj p, HaskellObj *result) { rts_evalIO(cap, p, result); }

/* Stacks grow as needed, so the size to start with makes no difference. */
void rts_eval_(Capability **cap, HaskellObj p, unsigned stack_size, HaskellObj *result) {
  (void)stack_size;
  rts_eval(cap, p, result);
}

void rts_evalLazyIO_(Capability **cap, HaskellObj p, unsigned stack_size, HaskellObj *result) {
  (void)stack_size;
  rts_evalLazyIO(cap, p, result);
}

static void eval_to_stable(Capability **cap, HaskellObj action, HsStablePtr *result) {
  HaskellObj value;
  last_status = sp_eval(SP_EVAL_MASKED_IO, cap, action, &value);
  if (last_status == Success && result) *result = getStablePtr((StgPtr)value);
}

void rts_evalStableIO(Capability **cap, HsStablePtr action, HsStablePtr *result) {
  eval_to_stable(cap, (HaskellObj)deRefStablePtr(action), result);
}

void rts_evalStableIOMain(Capability **cap, HsStablePtr action, HsStablePtr *result) {
  eval_to_stable(cap, rts_apply(*cap, &HS_runMainIO_closure, (HaskellObj)deRefStablePtr(action)), result);
}

SchedulerStatus rts_getSchedStatus(Capability *cap) {
  (void)cap;
  return last_status;
}

void rts_checkSchedStatus(char *site, Capability *cap) {
  if (last_status == Success) return;
  errorBelch("%s: uncaught exception", site);
  rts_unlock(cap);
  stg_exit(EXIT_FAILURE);
}

/* A thread's record is given up when the thread exits. */
void rts_done(void) {}
void hs_thread_done(void) {}

static void collect(bool major) {
  if (sp_task && !sp_task->mForeign) {
    /* An unsafe call cannot wait for a collection, so it happens right after. */
    SpMachine *machine = (SpMachine *)rts_unsafeGetMyCapability();
    __atomic_or_fetch(&machine->mAttention, SP_WANTS_MAJOR, __ATOMIC_SEQ_CST);
    machine->mHpLim = 0;
    return;
  }
  Capability *cap = rts_lock();
  sp_collect(major);
  rts_unlock(cap);
}

void performGC(void) { collect(false); }
void performMajorGC(void) { collect(true); }
void performBlockingMajorGC(void) { collect(true); }
void hs_perform_gc(void) { collect(true); }

#if HAS_CensusControl
void sp_request_census(void);

void requestHeapCensus(void) {
  if (RtsFlags.ProfFlags.doHeapProfile == NO_HEAP_PROFILING) return;
  sp_request_census();
  collect(true);
}
#endif

void setNumCapabilities(uint32_t n) {
  if (n == enabled_capabilities) return;
  if (!sp_threaded) {
    errorBelch("setNumCapabilities: not supported in the non-threaded RTS");
  } else if (n == 0) {
    errorBelch("setNumCapabilities: Capability count must be positive");
  } else {
    Capability *cap = rts_lock();
    sp_set_capabilities(n);
    rts_unlock(cap);
  }
}

static void *run_bound(void *action) {
  Capability *cap = rts_lock();
  rts_evalStableIO(&cap, action, NULL);
  rts_unlock(cap);
  return NULL;
}

int forkOS_createThread(HsStablePtr action) {
  if (sp_threaded && sp_shared.mFarewell && sp_task->mForeign) {
    Capability *cap = rts_lock();
    sp_start_bound(action);
    rts_unlock(cap);
    return 0;
  }
  pthread_t thread;
  int error = sp_threaded ? pthread_create(&thread, NULL, run_bound, action) : -1;
  if (!error) pthread_detach(thread);
  return error;
}

/* Freeing takes the table's lock each time, so there is none to hold in between. */
void hs_lock_stable_ptr_table(void) {}
void hs_unlock_stable_ptr_table(void) {}
void hs_lock_stable_tables(void) {}
void hs_unlock_stable_tables(void) {}
void hs_free_stable_ptr_unsafe(HsStablePtr pointer) { hs_free_stable_ptr(pointer); }

/* The header has this inline, and C that is compiled without -O calls it. */
StgPtr sp_dereference(StgStablePtr pointer) __asm__("deRefStablePtr");
StgPtr sp_dereference(StgStablePtr pointer) { return ((StgPtr *)SP_STABLE_TABLE)[(StgWord)pointer]; }

void freeStablePtr(StgStablePtr pointer) { hs_free_stable_ptr(pointer); }
