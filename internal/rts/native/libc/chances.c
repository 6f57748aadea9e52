/* What else is left to chance, and that a seed decides: the kernel's random numbers, and how much
 * a read or a write on a stream socket moves. Only a seeded run binds these in place of libc's. */
#include "libc.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#define WRAPPED(F) \
  F(getrandom) F(getentropy) F(fopen) F(fopen64) F(read) F(write) F(recv) F(send) F(recvfrom) F(sendto) \
  F(readv) F(writev) F(recvmsg) F(sendmsg)

#define POINTER(name) static __typeof__(name) *real_##name;
WRAPPED(POINTER)

/* SplitMix64, on a state that any thread may advance. */
static void fill(void *buffer, ssize_t size) {
  for (char *at = buffer; size > 0; at += 8, size -= 8) {
    uint64_t z = __atomic_add_fetch(&sp_shared.mChance, 0x9E3779B97F4A7C15, __ATOMIC_RELAXED);
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    z ^= z >> 31;
    memcpy(at, &z, size < 8 ? size : 8);
  }
}

static bool is_random_device(int fd) {
  enum { MEMORY_DEVICES = 1, RANDOM = 8, URANDOM = 9 };
  struct stat s;
  return fstat(fd, &s) == 0 && S_ISCHR(s.st_mode) && (s.st_rdev == makedev(MEMORY_DEVICES, RANDOM) || s.st_rdev == makedev(MEMORY_DEVICES, URANDOM));
}

static ssize_t own_getrandom(void *buffer, size_t size, unsigned flags) {
  ssize_t got = real_getrandom(buffer, size, flags);
  return fill(buffer, got), got;
}

static int own_getentropy(void *buffer, size_t size) { return real_getentropy(buffer, size) ?: (fill(buffer, size), 0); }

static ssize_t read_stream(void *cookie, char *buffer, size_t size) { return (void)cookie, fill(buffer, size), size; }

/* stdio does not read through the symbol. */
static FILE *own_fopen(const char *path, const char *mode) {
  FILE *file = real_fopen(path, mode);
  if (!file || *mode != 'r' || !is_random_device(fileno(file))) return file;
  fclose(file);
  return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_stream});
}

#define own_fopen64 own_fopen

/* Lowers *size, or returns false if the call is interrupted. POSIX allows any transfer on a stream to
 * be short, since a signal may end it, and one that can block to fail with EINTR. */
static bool allow(int fd, size_t *size, int flags, void *caller) {
  if (!sp_shared.mFaultsIO || *size == 0 || flags & (MSG_WAITALL | MSG_OOB)) return true;
  int saved = errno, type;
  if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 && type == SOCK_STREAM && may_enter_go())
    *size = sp_transfer(*size, !(flags & MSG_DONTWAIT) && !(fcntl(fd, F_GETFL) & O_NONBLOCK), caller);
  errno = *size ? saved : EINTR;
  return *size != 0;
}

#define ALLOW(size, flags) if (!allow(fd, &size, flags, __builtin_return_address(0))) return -1

static ssize_t own_read(int fd, void *buffer, size_t size) {
  ALLOW(size, 0);
  ssize_t got = real_read(fd, buffer, size);
  if (got > 0 && is_random_device(fd)) fill(buffer, got);
  return got;
}

static ssize_t own_write(int fd, const void *buffer, size_t size) {
  ALLOW(size, 0);
  return real_write(fd, buffer, size);
}

static ssize_t own_recv(int fd, void *buffer, size_t size, int flags) {
  ALLOW(size, flags);
  return real_recv(fd, buffer, size, flags);
}

static ssize_t own_send(int fd, const void *buffer, size_t size, int flags) {
  ALLOW(size, flags);
  return real_send(fd, buffer, size, flags);
}

static ssize_t own_recvfrom(int fd, void *buffer, size_t size, int flags, struct sockaddr *from, socklen_t *length) {
  ALLOW(size, flags);
  return real_recvfrom(fd, buffer, size, flags, from, length);
}

static ssize_t own_sendto(int fd, const void *buffer, size_t size, int flags, const struct sockaddr *to, socklen_t length) {
  ALLOW(size, flags);
  return real_sendto(fd, buffer, size, flags, to, length);
}

/* A short transfer of several buffers ends within the first that is not empty, or with it. */
#define ALLOW_VECTOR(vector, count, flags) \
  struct iovec first; \
  size_t total = 0, skipped = 0; \
  for (size_t i = 0; sp_shared.mFaultsIO && (int)count > 0 && i < (size_t)count; i++) skipped += (total += vector[i].iov_len) == 0; \
  size_t allowed = total; \
  ALLOW(allowed, flags); \
  if (allowed < total) { \
    first = (struct iovec){vector[skipped].iov_base, allowed < vector[skipped].iov_len ? allowed : vector[skipped].iov_len}; \
    vector = &first, count = 1; \
  }

static ssize_t own_readv(int fd, const struct iovec *vector, int count) {
  ALLOW_VECTOR(vector, count, 0)
  return real_readv(fd, vector, count);
}

static ssize_t own_writev(int fd, const struct iovec *vector, int count) {
  ALLOW_VECTOR(vector, count, 0)
  return real_writev(fd, vector, count);
}

static ssize_t own_sendmsg(int fd, const struct msghdr *message, int flags) {
  struct msghdr copy = *message;
  ALLOW_VECTOR(copy.msg_iov, copy.msg_iovlen, flags)
  return real_sendmsg(fd, &copy, flags);
}

static ssize_t own_recvmsg(int fd, struct msghdr *message, int flags) {
  struct msghdr copy = *message;
  ALLOW_VECTOR(copy.msg_iov, copy.msg_iovlen, flags)
  ssize_t got = real_recvmsg(fd, &copy, flags);
  copy.msg_iov = message->msg_iov, copy.msg_iovlen = message->msg_iovlen;
  return *message = copy, got;
}

/* A static link has nothing to bind. */
void sp_take_chances(void) {
#define FIND(name) if (!real_##name && !(real_##name = sp_look_past(#name))) return;
#define BINDING(name) {#name, own_##name},
  static const Binding bindings[] = {WRAPPED(BINDING)};
  WRAPPED(FIND)
  sp_rebind(bindings, sizeof bindings / sizeof *bindings);
}
