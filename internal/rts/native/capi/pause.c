/* Stopping the world from C. */
#include "spindle.h"
#if HAS_Pausing

void sp_hold_world(void);
void sp_release_world(void);
void sp_flush_eventlog(void);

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

/* This is for tools that save an image of the process, and want its free memory to compress
 * well. It has no effect that a program could rely on. */
void rts_clearMemory(void) {}

#endif
