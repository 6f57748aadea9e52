/* What the runtime must know of descriptors: which have changed under a waiting thread, and
 * in a seeded run, which lead outside. */
#include "libc.h"

#include <sys/epoll.h>
#include <sys/socket.h>

/* epoll forgets a descriptor in silence when it is closed or replaced. This is iowait.Changes,
 * and safe in a signal handler. */
static int changed(int fd, int result) {
  if (!LOAD(&sp_shared.mChangesWanted)) return result;
  uint32_t at = __atomic_fetch_add(&sp_shared.mChangesCount, 1, __ATOMIC_SEQ_CST);
  if (at < sizeof sp_shared.mChangesFiles / sizeof *sp_shared.mChangesFiles) STORE(&sp_shared.mChangesFiles[at], fd + 1);
  return result;
}

REPLACEMENT int close(int fd) { return changed(fd, NEXT(close, fd)); }
REPLACEMENT int dup2(int from, int to) { return changed(to, NEXT(dup2, from, to)); }
REPLACEMENT int dup3(int from, int to, int flags) { return changed(to, NEXT(dup3, from, to, flags)); }

static bool watching(void) { return sp_shared.mFarewell && may_enter_go(); }

void sp_note_outside(const char *cause) {
  if (watching()) sp_meets_outside(cause);
}

REPLACEMENT int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event) {
  if (operation != EPOLL_CTL_DEL && watching()) sp_awaits(fd);
  return NEXT(epoll_ctl, epoll, operation, fd, event);
}

static int own_connections;

REPLACEMENT int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
  if (address.__sockaddr__ && watching()) own_connections += sp_connects(address.__sockaddr__, length);
  return NEXT_WAIT(connect, fd, address.__sockaddr__, length);
}

static int accepted(int fd) {
  if (fd >= 0 && watching() && --own_connections < 0) sp_meets_outside("the program accepted a connection from outside");
  return fd;
}

REPLACEMENT int accept(int fd, __SOCKADDR_ARG address, socklen_t *restrict length) {
  return accepted(NEXT_WAIT(accept, fd, address.__sockaddr__, length));
}

REPLACEMENT int accept4(int fd, __SOCKADDR_ARG address, socklen_t *restrict length, int flags) {
  return accepted(NEXT_WAIT(accept4, fd, address.__sockaddr__, length, flags));
}
