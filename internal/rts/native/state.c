/* The variables that several files share, and compiled code or Go with them. They are here so
 * that no two files need each other. */
#include "spindle.h"

RTS_FLAGS RtsFlags;
spEntry *stable_ptr_table;
uint32_t enabled_capabilities;
unsigned int n_capabilities;
bool keepCAFs;

PER_THREAD SpTask *sp_task;
SpShared sp_shared;
RtsConfig sp_config;
pthread_mutex_t sp_tables = PTHREAD_MUTEX_INITIALIZER;
