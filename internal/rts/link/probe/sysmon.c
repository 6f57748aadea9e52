/* Says which of the threads that Go starts is sysmon: the one whose stack comes to hold an
 * address within that function. The arguments are its start and its size. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 16, WORDS = 1 << 15, PATIENCE_MS = 60000 };

static uintptr_t *volatile stacks[THREADS];
static int started;

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *theirs, void *(*start)(void *), void *argument) {
  int n = __atomic_fetch_add(&started, 1, __ATOMIC_SEQ_CST);
  if (n >= THREADS) return __real_pthread_create(thread, theirs, start, argument);
  pthread_attr_t ours;
  pthread_attr_init(&ours);
  stacks[n] = mmap(NULL, WORDS * sizeof(uintptr_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_setstack(&ours, stacks[n], WORDS * sizeof(uintptr_t));
  return __real_pthread_create(thread, &ours, start, argument);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  uintptr_t start = strtoull(argv[1], NULL, 10), size = strtoull(argv[2], NULL, 10);
  for (int waited = 0; size > 0 && waited < PATIENCE_MS; waited++, usleep(1000))
    for (int n = 0; n < THREADS; n++)
      for (int i = 0; stacks[n] && i < WORDS; i++)
        /* The thread that starts it holds its very first address, which no return does. */
        if (stacks[n][i] > start && stacks[n][i] < start + size) return printf("%d", n + 1) < 0;
  fputs("no thread runs sysmon\n", stderr);
  return 1;
}
