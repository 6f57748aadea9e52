/* What compiled code knows of stock's concurrent collector. */
#include "spindle.h"

StgWord nonmoving_write_barrier_enabled;

/* Compiled code calls these only while nonmoving_write_barrier_enabled is set. */
void updateRemembSetPushClosure_(StgRegTable *registers, struct StgClosure_ *p) { barf("%s(%p, %p)", __func__, registers, p); }
void updateRemembSetPushThunk_(StgRegTable *registers, struct StgThunk_ *p) { barf("%s(%p, %p)", __func__, registers, p); }
