/* The portable threads of rts/OSThreads.h. They are weak, since their names are common, and
 * this file does without that header, whose types differ a little between series. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define PORTABLE __attribute__((weak))

PORTABLE pthread_t osThreadId(void) { return pthread_self(); }
PORTABLE uint64_t kernelThreadId(void) { return gettid(); }
PORTABLE void shutdownThread(void) { pthread_exit(NULL); }
PORTABLE void yieldThread(void) { sched_yield(); }
PORTABLE void interruptOSThread(pthread_t thread) { pthread_kill(thread, SIGPIPE); }
PORTABLE void joinOSThread(pthread_t thread) { pthread_join(thread, NULL); }

PORTABLE int createAttachedOSThread(pthread_t *thread, const char *name, void *(*start)(void *), void *argument) {
  int error = pthread_create(thread, NULL, start, argument);
  if (!error && name) pthread_setname_np(*thread, name);
  return error;
}

PORTABLE int createOSThread(pthread_t *thread, const char *name, void *(*start)(void *), void *argument) {
  int error = createAttachedOSThread(thread, name, start, argument);
  if (!error) pthread_detach(*thread);
  return error;
}

PORTABLE void initMutex(pthread_mutex_t *mutex) { pthread_mutex_init(mutex, NULL); }
PORTABLE void closeMutex(pthread_mutex_t *mutex) { pthread_mutex_destroy(mutex); }

/* A Condition starts with one of these. */
PORTABLE void initCondition(pthread_cond_t *condition) { pthread_cond_init(condition, NULL); }
PORTABLE void closeCondition(pthread_cond_t *condition) { pthread_cond_destroy(condition); }
PORTABLE bool signalCondition(pthread_cond_t *condition) { return pthread_cond_signal(condition) == 0; }
PORTABLE bool broadcastCondition(pthread_cond_t *condition) { return pthread_cond_broadcast(condition) == 0; }
PORTABLE bool waitCondition(pthread_cond_t *condition, pthread_mutex_t *mutex) { return pthread_cond_wait(condition, mutex) == 0; }

PORTABLE bool timedWaitCondition(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t nanoseconds) {
  const long second = 1000000000;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  long fraction = now.tv_nsec + nanoseconds % second;
  struct timespec deadline = {now.tv_sec + nanoseconds / second + fraction / second, fraction % second};
  return pthread_cond_timedwait(condition, mutex, &deadline) != ETIMEDOUT;
}

PORTABLE void newThreadLocalKey(pthread_key_t *key) { pthread_key_create(key, NULL); }
PORTABLE void freeThreadLocalKey(pthread_key_t *key) { pthread_key_delete(*key); }
PORTABLE void *getThreadLocalVar(pthread_key_t *key) { return pthread_getspecific(*key); }
PORTABLE void setThreadLocalVar(pthread_key_t *key, void *value) { pthread_setspecific(*key, value); }

/* Ties the calling thread to every mth processor, from the nth. */
PORTABLE void setThreadAffinity(uint32_t n, uint32_t m) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (uint64_t cpu = n; cpu < CPU_SETSIZE; cpu += m ?: CPU_SETSIZE) CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
}
