#include <pthread.h>

static int *volatile nowhere;

void write_null(void) { *nowhere = 1; }

static void *thread_main(void *arg) {
  write_null();
  return arg;
}

void write_null_in_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, thread_main, 0);
  pthread_join(thread, 0);
}

int divide(volatile int a, volatile int b) { return a / b; }

/* Stops at a gigabyte, in case the stack has no limit. */
long recurse(long depth) {
  volatile long frame[128] = { depth };
  return depth > 1000000 ? 0 : recurse(depth + 1) + frame[0];
}
