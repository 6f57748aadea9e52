/* What GHC 9.6 adds. See abi/version.go. */
#include "spindle.h"
#if SP_GHC_VERSION >= 906

#include <stddef.h>

void sp_hold_world(void);
void sp_release_world(void);
void sp_flush_eventlog(void);
void sp_request_census(void);

HsInt ghc_unique_counter, ghc_unique_inc = 1;

SHARED_STORE(LibHSghcGlobalHasPprDebug)
SHARED_STORE(LibHSghcGlobalHasNoDebugOutput)
SHARED_STORE(LibHSghcGlobalHasNoStateHack)

int rts_isThreaded(void) { return sp_threaded; }
int rts_isDebugged(void) { return 0; }
int rts_isTracing(void) { return 1; }

void rts_inCall(Capability **cap, HaskellObj p, HaskellObj *result) { rts_evalIO(cap, p, result); }

void rtsOutOfBoundsAccess(void) { barf("Encountered out of bounds array access."); }
void rtsMemcpyRangeOverlap(void) { barf("Encountered overlapping source/destination ranges in a memcpy-using op."); }

/* ---- Info-table provenance: see package provenance. ---- */

_Static_assert(offsetof(IpeBufferListNode, string_table) == OFF_Module_Strings && offsetof(IpeBufferListNode, count) == OFF_Module_Count &&
                   offsetof(IpeBufferListNode, entries) == SIZE_Module,
               "IpeBufferListNode");
_Static_assert(offsetof(IpeBufferEntry, table_name) == OFF_Record_Texts && sizeof(IpeBufferEntry) == SIZE_Record, "IpeBufferEntry");
_Static_assert(sizeof(InfoProvEnt) == SIZE_Provenance, "InfoProvEnt");

IpeBufferListNode *sp_provenance;

void registerInfoProvList(IpeBufferListNode *module) {
  do module->next = LOAD(&sp_provenance);
  while (!SWAP_IF(&sp_provenance, module->next, module));
}

/* ---- Pausing ---- */

struct PauseToken_ {
  Capability *cap;
};

static PauseToken paused;

PauseToken *rts_pause(void) {
  Capability *cap = rts_lock();
  sp_hold_world();
  STORE(&paused.cap, cap);
  return &paused;
}

void rts_resume(PauseToken *token) {
  Capability *cap = token->cap;
  STORE(&token->cap, NULL);
  sp_release_world();
  rts_unlock(cap);
}

bool rts_isPaused(void) { return LOAD(&paused.cap); }
Capability *pauseTokenCapability(PauseToken *token) { return token->cap; }

/* base's call is a safe one, and passes no capability. */
void flushEventLog(Capability **held) {
  Capability *cap = held ? NULL : rts_lock();
  sp_hold_world();
  sp_flush_eventlog();
  sp_release_world();
  if (cap) rts_unlock(cap);
}

void requestHeapCensus(void) {
  if (RtsFlags.ProfFlags.doHeapProfile == NO_HEAP_PROFILING) return;
  sp_request_census();
  performMajorGC();
}

/* ---- The arenas behind Foreign.Marshal.Pool ---- */

typedef struct Piece {
  struct Piece *next;
  max_align_t memory[];
} Piece;

Piece **newArena(void) { return memset(sp_malloc(sizeof(Piece *)), 0, sizeof(Piece *)); }

void *arenaAlloc(Piece **arena, size_t bytes) {
  Piece *piece = sp_malloc(bytes < SIZE_MAX - sizeof *piece ? sizeof *piece + bytes : SIZE_MAX);
  piece->next = *arena;
  *arena = piece;
  return piece->memory;
}

void arenaFree(Piece **arena) {
  for (Piece *piece; (piece = *arena); free(piece)) *arena = piece->next;
  free(arena);
}

#endif
