#include <stdio.h>
#include "Rts.h"

extern HsPtr closure(const char *name);

static Capability *cap;
static HaskellObj result;

/* Fetching a closure is itself a call in, so it comes before the lock. */
static HaskellObj lock_with(const char *name) {
  HsStablePtr sp = closure(name);
  cap = rts_lock();
  return (HaskellObj)deRefStablePtr(sp);
}

static void unlock(void) {
  rts_checkSchedStatus("unlock", cap);
  rts_unlock(cap);
}

#define ROUND_TRIP(type, value, format, ctype)                          \
  do {                                                                  \
    HaskellObj f = lock_with(#type);                                    \
    rts_eval(&cap, rts_apply(cap, f, rts_mk##type(cap, value)), &result); \
    printf(#type " " format "\n", (ctype)rts_get##type(result));        \
    unlock();                                                           \
  } while (0)

static void values(void) {
  ROUND_TRIP(Char, 'a', "%ld", long);
  ROUND_TRIP(Char, 0x1F600, "%ld", long);
  ROUND_TRIP(Int, 3, "%ld", long);
  ROUND_TRIP(Int, -5000000000, "%ld", long);
  ROUND_TRIP(Int8, -127, "%ld", long);
  ROUND_TRIP(Int16, -32767, "%ld", long);
  ROUND_TRIP(Int32, -2147483647, "%ld", long);
  ROUND_TRIP(Int64, -9223372036854775807, "%ld", long);
  ROUND_TRIP(Word, 1, "%lu", unsigned long);
  ROUND_TRIP(Word8, 200, "%lu", unsigned long);
  ROUND_TRIP(Word16, 40000, "%lu", unsigned long);
  ROUND_TRIP(Word32, 3000000000u, "%lu", unsigned long);
  ROUND_TRIP(Word64, 2, "%lu", unsigned long);
  ROUND_TRIP(Float, 1.5f, "%g", double);
  ROUND_TRIP(Double, -1e300, "%g", double);
  ROUND_TRIP(Bool, HS_BOOL_TRUE, "%ld", long);
  ROUND_TRIP(Bool, HS_BOOL_FALSE, "%ld", long);
  ROUND_TRIP(Ptr, (HsPtr)1000, "%ld", long);
  ROUND_TRIP(FunPtr, (HsFunPtr)2000, "%ld", long);
  ROUND_TRIP(StablePtr, (HsStablePtr)3, "%ld", long);

  HaskellObj f = lock_with("length");
  rts_eval(&cap, rts_apply(cap, f, rts_mkString(cap, "twelve chars")), &result);
  printf("String %ld\n", rts_getInt(result));
  unlock();
}

static void evaluation(void) {
  HaskellObj f = lock_with("deep");
  rts_eval_(&cap, rts_apply(cap, f, rts_mkInt(cap, 20000)), 200, &result);
  printf("rts_eval_ %ld\n", rts_getInt(result));
  unlock();

  /* More objects than a nursery holds, made with no chance to collect. */
  f = lock_with("Int");
  HaskellObj chain = rts_mkInt(cap, 0);
  for (int i = 0; i < 50000; i++) chain = rts_apply(cap, f, chain);
  rts_eval(&cap, chain, &result);
  printf("chain %ld\n", rts_getInt(result));
  unlock();

  f = lock_with("io");
  rts_evalIO(&cap, rts_apply(cap, rts_apply(cap, f, rts_mkInt(cap, 600)), rts_mkInt(cap, 7)), &result);
  printf("rts_evalIO %ld\n", rts_getInt(result));
  unlock();

  f = lock_with("lazy");
  rts_evalLazyIO(&cap, f, &result);
  printf("rts_evalLazyIO succeeds %d\n", rts_getSchedStatus(cap) == Success);
  unlock();
  f = lock_with("lazy");
  rts_evalLazyIO_(&cap, f, 500, NULL);
  printf("rts_evalLazyIO_ succeeds %d\n", rts_getSchedStatus(cap) == Success);
  unlock();

  f = lock_with("throw");
  rts_evalIO(&cap, f, &result);
  printf("an uncaught exception kills %d\n", rts_getSchedStatus(cap) == Killed);
  rts_unlock(cap);

  HsStablePtr action = closure("action"), answer;
  cap = rts_lock();
  rts_evalStableIO(&cap, action, &answer);
  unlock();
  hs_perform_gc();
  cap = rts_lock();
  printf("rts_evalStableIO %ld\n", rts_getInt((HaskellObj)deRefStablePtr(answer)));
  rts_unlock(cap);
  hs_lock_stable_ptr_table();
  hs_free_stable_ptr_unsafe(answer);
  hs_unlock_stable_ptr_table();

  cap = rts_lock();
  rts_evalStableIOMain(&cap, action, &answer);
  printf("rts_evalStableIOMain %ld\n", rts_getInt((HaskellObj)deRefStablePtr(answer)));
  unlock();
}

static void arguments_and_statistics(void) {
  char *given[] = { "name", "x", "y", NULL }, **argv;
  int argc;
  setProgArgv(3, given);
  getProgArgv(&argc, &argv);
  printf("argv %d %s %s\n", argc, argv[0], argv[2]);
  HaskellObj f = lock_with("args");
  rts_evalIO(&cap, f, &result);
  printf("getArgs agrees %d\n", (int)rts_getBool(result));
  unlock();

  RTSStats before, after;
  getRTSStats(&before);
  hs_perform_gc();
  getRTSStats(&after);
  printf("statistics %d %d %d\n", getRTSStatsEnabled(), after.major_gcs - before.major_gcs, getAllocations() > 1000000);
}

int main(int argc, char **argv) {
  hs_init_with_rtsopts(&argc, &argv);
  rts_setInCallCapability(0, 0);
  values();
  evaluation();
  arguments_and_statistics();
  rts_done();
  hs_exit();
  return 0;
}
