#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

/* Like pipe, but the ends are those of a TCP connection on loopback. */
int loopback_ends(int ends[2]) {
  struct sockaddr_in in = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr *address = (struct sockaddr *)&in;
  socklen_t length = sizeof in;
  int on = 1, listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, address, length) || listen(listener, 1) || getsockname(listener, address, &length)) return -1;
  ends[1] = socket(AF_INET, SOCK_STREAM, 0);
  if (setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) || connect(ends[1], address, length)) return -1;
  ends[0] = accept(listener, NULL, NULL);
  return ends[0] < 0 ? -1 : close(listener);
}

/* A wait that the runtime cannot see into. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static int is_open;

void wait_for_gate(void) {
  pthread_mutex_lock(&lock);
  while (!is_open) pthread_cond_wait(&opened, &lock);
  pthread_mutex_unlock(&lock);
}

void open_gate(void) {
  pthread_mutex_lock(&lock);
  is_open = 1;
  pthread_cond_broadcast(&opened);
  pthread_mutex_unlock(&lock);
}
