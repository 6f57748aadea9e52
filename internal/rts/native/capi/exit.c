/* The last steps of a process, which need nothing else of the runtime. */
#include "spindle.h"

void (*exitFn)(int);

void stg_exit(int status) {
  if (exitFn) exitFn(status);
  exit(status);
}

void sp_say_farewell(void) {
  const char *text = (const char *)sp_shared.mFarewell;
  if (text) (void)!write(STDERR_FILENO, text, strlen(text));
}
