#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static long long read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

bool falls_short(int way) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  clockid_t clock = way % 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  long long end = read_clock(clock) + 5000000;
  struct timespec deadline = {end / 1000000000, end % 1000000000}, duration = {0, 5000000};
  sem_t empty;
  sem_init(&empty, 0, 0);
  pthread_mutex_lock(&lock);
  switch (way) {
  case 0: case 1: clock_nanosleep(clock, TIMER_ABSTIME, &deadline, NULL); break;
  case 2: pthread_cond_clockwait(&never, &lock, clock, &deadline); break;
  case 3: pthread_cond_timedwait(&never, &lock, &deadline); break;
  case 4: pselect(0, NULL, NULL, NULL, &duration, NULL); break;
  case 5: sem_timedwait(&empty, &deadline); break;
  default: epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 5, NULL);
  }
  pthread_mutex_unlock(&lock);
  return read_clock(clock) < end;
}
