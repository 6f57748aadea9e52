/* The era that profiled code writes into each new closure, for -he. */
#include "spindle.h"
#if HAS_Eras

StgWord user_era;

void setUserEra(StgWord era) { STORE(&user_era, era); }
StgWord getUserEra(void) { return LOAD(&user_era); }
StgWord incrementUserEra(StgWord by) { return __atomic_add_fetch(&user_era, by, __ATOMIC_SEQ_CST); }

#endif
