/* What package inspect needs of C: a thread for SIGQUIT, and the removal of its socket. */
#include "spindle.h"

static uint32_t dumping;

static void *dump_threads(void *unused) {
  pthread_setname_np(pthread_self(), "hs:dump");
  sp_dump_threads();
  STORE(&dumping, 0);
  return unused;
}

/* Runs in a signal handler on one of Go's threads, which holds no lock of libc's. */
static void start_dump(void) {
  pthread_t thread;
  if (SWAP_IF(&dumping, 0, 1)) pthread_create(&thread, NULL, dump_threads, NULL) == 0 ? (void)pthread_detach(thread) : STORE(&dumping, 0);
}

void sp_on_quit(int number) {
  int saved = errno;
  (void)number, sp_run_aside(start_dump);
  errno = saved;
}

static char socket_path[108];
static pid_t socket_owner;

static void remove_socket(void) {
  if (socket_owner == getpid()) unlink(socket_path);
}

static void remove_and_die(int number) {
  remove_socket();
  raise(number); /* SA_RESETHAND has restored the default */
}

/* The first process of a container is not ended by a signal that it does not handle. */
void sp_remove_at_exit(const char *path) {
  static const int endings[] = {SIGTERM, SIGHUP};
  if (!socket_owner) atexit(remove_socket);
  snprintf(socket_path, sizeof socket_path, "%s", path);
  socket_owner = getpid();
  for (size_t i = 0; i < sizeof endings / sizeof *endings && socket_owner != 1 && RtsFlags.MiscFlags.install_signal_handlers; i++) {
    struct sigaction before, action = {.sa_handler = remove_and_die, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL) sigaction(endings[i], &action, NULL);
  }
}

void sp_forget_dump(void) { dumping = 0; }
