/* What only the shared runtime needs. */
#include "libc.h"
#if defined(SPINDLE_DYNAMIC)

#include <dlfcn.h>

/* spindle exec preloads this library. The program and its children get the
 * environment and the descriptors that spindle was given. */
__attribute__((constructor)) static void undo_preload(void) {
  const char *folder = getenv("SPINDLE_EXEC_FD"), *own = getenv("SPINDLE_EXEC_PRELOAD");
  if (!folder) return;
  if (*folder) close(atoi(folder));
  if (own) {
    setenv("LD_PRELOAD", own, 1);
  } else {
    unsetenv("LD_PRELOAD");
  }
  unsetenv("SPINDLE_EXEC_FD");
  unsetenv("SPINDLE_EXEC_PRELOAD");
}

/* When a C program loads a Haskell library, libc comes before this one in the order of lookup,
 * and its functions would not be replaced. So all references are bound again. */
#define DECLARE(name) void own_##name(void) __asm__(#name);
#define ENTRY(name) {#name, own_##name},
REPLACED(DECLARE)

void sp_interpose(void) {
  static const Binding replacements[] = {REPLACED(ENTRY)};
  if (dlsym(dlopen(NULL, RTLD_LAZY), "epoll_wait") != (void *)own_epoll_wait) sp_rebind(replacements, REPLACEMENTS);
}

#else
void sp_interpose(void) {}
#endif
