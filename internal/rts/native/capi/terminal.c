/* The settings of the terminal, which are put back at exit and after a suspension. */
#include "spindle.h"

#include <termios.h>

/* base saves the settings of a standard stream before it first changes them. */
static void *saved_terminal[STDERR_FILENO + 1];

void *__hscore_get_saved_termios(int fd) { return fd >= 0 && fd <= STDERR_FILENO ? saved_terminal[fd] : NULL; }

void __hscore_set_saved_termios(int fd, void *settings) {
  if (fd >= 0 && fd <= STDERR_FILENO) saved_terminal[fd] = settings;
}

void sp_restore_terminal(void) {
  /* A background process would be stopped for changing the terminal. */
  sigset_t stop, before;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTTOU);
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (!saved_terminal[fd]) continue;
    sigprocmask(SIG_BLOCK, &stop, &before);
    tcsetattr(fd, TCSANOW, saved_terminal[fd]);
    sigprocmask(SIG_SETMASK, &before, NULL);
  }
}

/* The handler of Ctrl-Z. The shell resets the terminal while the process is stopped. */
void sp_suspend_process(int number) {
  (void)number;
  int saved = errno;
  struct termios settings;
  bool changed = saved_terminal[STDIN_FILENO] && tcgetattr(STDIN_FILENO, &settings) == 0;
  raise(SIGSTOP);
  if (changed) tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  errno = saved;
}
