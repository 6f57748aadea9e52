/* The modules compiled with -fhpc, which register from their constructors, before Go
 * has started. Package coverage reads and writes their counts. */
#include "spindle.h"

#include <stddef.h>

_Static_assert(offsetof(HpcModuleInfo, tickCount) == 8 && offsetof(HpcModuleInfo, hashNo) == 12 &&
                   offsetof(HpcModuleInfo, tixArr) == 16 && offsetof(HpcModuleInfo, next) == 32,
               "HpcModuleInfo must agree with registeredModule in capi/coverage.go");

void sp_start_coverage(HpcModuleInfo **modules, const char *file, const char *folder);

static HpcModuleInfo *modules;

void hs_hpc_module(char *name, StgWord32 count, StgWord32 hash, StgWord64 *ticks) {
  HpcModuleInfo *module = sp_malloc(sizeof *module);
  pthread_mutex_lock(&sp_tables);
  *module = (HpcModuleInfo){.modName = name, .tickCount = count, .hashNo = hash, .tixArr = ticks, .next = modules};
  PUBLISH(&modules, module);
  pthread_mutex_unlock(&sp_tables);
}

HpcModuleInfo *hs_hpc_rootModule(void) { return LOAD(&modules); }

void startupHpc(void) {
  if (modules) sp_start_coverage(&modules, getenv("HPCTIXFILE"), getenv("HPCTIXDIR"));
}
