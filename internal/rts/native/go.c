/* Starts Go by hand, with an environment of our own, and undoes its side effects,
 * so that a program and its user never see it. */
#include "spindle.h"

#include <sys/auxv.h>
#include <sys/resource.h>

void _rt0_amd64_linux_lib(int argc, char **argv);
uintptr_t _cgo_wait_runtime_init_done(void);

/* Go's references to pthread_create come here. Its second thread is sysmon, which
 * is left out: it would take processors from tasks in the middle of their work and
 * wake thousands of times a second. See Note [Go's processors] in package sched. */
int sp_go_thread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
  static int created;
  if (__atomic_add_fetch(&created, 1, __ATOMIC_SEQ_CST) == 2) return 0;
  return pthread_create(thread, attributes, start, argument);
}

void sp_start_go(void) {
  /* Go reads the environment and the auxiliary vector from behind argv. */
  static char *vector[24] = {
      "haskell", NULL,
      "GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,decoratemappings=0,cgocheck=0",
      "GOGC=off", "GOMAXPROCS=1", "GOTRACEBACK=single", NULL,
  };
  static const unsigned long passed[] = {AT_PAGESZ, AT_RANDOM, AT_SYSINFO_EHDR, AT_HWCAP, AT_HWCAP2};
  static char seed[16]; /* Go overwrites the one that it is given */
  memcpy(seed, (void *)getauxval(AT_RANDOM), sizeof seed);
  char **next = vector + 7;
  for (size_t i = 0; i < sizeof passed / sizeof *passed; i++) {
    *next++ = (char *)passed[i];
    *next++ = passed[i] == AT_RANDOM ? seed : (char *)getauxval(passed[i]);
  }

  static const int taken[] = {SIGPIPE, SIGURG, SIGSEGV, SIGBUS, SIGFPE};
  enum { TAKEN = sizeof taken / sizeof *taken };
  struct sigaction actions[TAKEN];
  struct rlimit files;
  for (int i = 0; i < TAKEN; i++) sigaction(taken[i], NULL, &actions[i]);
  getrlimit(RLIMIT_NOFILE, &files);

  sp_init_tasks();
  _rt0_amd64_linux_lib(1, vector);
  _cgo_wait_runtime_init_done();

  for (int i = 0; i < TAKEN; i++) sigaction(taken[i], &actions[i], NULL);
  setrlimit(RLIMIT_NOFILE, &files);
}
