/* A signal can arrive while a thread is on its goroutine's small stack, so every handler must
 * run on the signal stack, whichever library installs it and however. */
#include "libc.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

int __sigaction(int number, const struct sigaction *action, struct sigaction *before);

/* The handlers that did not ask for it, and are not told that they have it. */
static bool moved[NSIG];

static bool must_move(const struct sigaction *action) {
  return action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN && !(action->sa_flags & SA_ONSTACK);
}

REPLACEMENT int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
  struct sigaction on_stack;
  bool moves = must_move(action);
  if (moves) {
    on_stack = *action;
    on_stack.sa_flags |= SA_ONSTACK;
    action = &on_stack;
  }
  if (NEXT_OR(__sigaction(number, action, before), sigaction, number, action, before) != 0) return -1;
  if (before && moved[number]) before->sa_flags &= ~SA_ONSTACK;
  if (action) moved[number] = moves;
  return 0;
}

/* The others go to libc as they are, since only it knows what siginterrupt has asked for. The
 * handler is moved afterwards. */
static sighandler_t move(int number, sighandler_t before) {
  struct sigaction action;
  if (before == SIG_ERR || __sigaction(number, NULL, &action) != 0 || !must_move(&action)) return before;
  action.sa_flags |= SA_ONSTACK;
  moved[number] = __sigaction(number, &action, NULL) == 0;
  return before;
}

/* This and `hold_or_install` are for a static link. */
static sighandler_t install(int number, sighandler_t handler, int flags) {
  struct sigaction before, action = {.sa_handler = handler, .sa_flags = flags};
  if (handler == SIG_ERR) return errno = EINVAL, SIG_ERR;
  return sigaction(number, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

static sighandler_t hold_or_install(int number, sighandler_t handler) {
  struct sigaction before;
  sigset_t one, blocked;
  sigemptyset(&one);
  if (sigaddset(&one, number) != 0 || sigaction(number, handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler}, &before) != 0)
    return SIG_ERR;
  sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &one, &blocked);
  return sigismember(&blocked, number) ? SIG_HOLD : before.sa_handler;
}

#define INSTALLER(name, otherwise) \
  REPLACEMENT sighandler_t name(int number, sighandler_t handler) { return move(number, NEXT_OR(otherwise, name, number, handler)); }

INSTALLER(signal, install(number, handler, SA_RESTART))
INSTALLER(bsd_signal, install(number, handler, SA_RESTART))
INSTALLER(ssignal, install(number, handler, SA_RESTART))
INSTALLER(sysv_signal, install(number, handler, SA_RESETHAND | SA_NODEFER))
INSTALLER(__sysv_signal, install(number, handler, SA_RESETHAND | SA_NODEFER))
INSTALLER(sigset, hold_or_install(number, handler))
