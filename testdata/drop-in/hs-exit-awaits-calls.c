#include "HsFFI.h"

#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

HsStablePtr start(void);

static sem_t called;
static volatile int finished;

void slow_call(void) {
  sem_post(&called);
  usleep(300000);
  finished = 1;
}

void endless_call(void) {
  sem_post(&called);
  pause();
}

static int descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < 256; fd++) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

int main(int argc, char **argv) {
  int before = descriptors();
  sem_init(&called, 0, 0);
  hs_init(&argc, &argv);
  HsStablePtr pointer = start();
  sem_wait(&called);
  sem_wait(&called);
  hs_exit();
  hs_free_stable_ptr(pointer);
  printf("the call has finished: %d; descriptors left: %d\n", finished, descriptors() - before);
  return !finished || descriptors() != before;
}
