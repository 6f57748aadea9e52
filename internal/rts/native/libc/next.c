/* Finds the definitions that the runtime's replacements hide. */
#include "libc.h"

#include <dlfcn.h>

#define NAME(name) #name,
static const char *const names[] = {REPLACED(NAME)};
static void *definitions[REPLACEMENTS];
static bool found;

void *sp_look_past(const char *name) {
#if defined(SPINDLE_DYNAMIC)
  /* libc may have come first, when a C program has loaded a Haskell library. */
  return dlsym(RTLD_NEXT, name) ?: dlsym(RTLD_DEFAULT, name);
#else
  return dlsym(RTLD_NEXT, name);
#endif
}

/* dlsym is not safe in a signal handler, so it is done with early. */
__attribute__((constructor)) static void find_all(void) {
  int saved = errno;
  for (int i = 0; i < REPLACEMENTS; i++) definitions[i] = sp_look_past(names[i]);
  STORE(&found, true);
  dlerror();
  errno = saved;
}

void *sp_next(int replacement) {
  if (!LOAD(&found)) find_all(); /* for a constructor that runs earlier */
  return definitions[replacement];
}
