/* Says which of the threads that Go starts is sysmon. The argument is the address of that function,
 * which becomes a jump to `report` before Go starts. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 16, PATIENCE_S = 60, JUMP_OPCODE = 0xe9 };

static struct Thread {
  void *(*start)(void *), *argument;
} threads[THREADS];
static int started;
static __thread int own_number;

static void *run_numbered(void *record) {
  struct Thread *thread = record;
  own_number = thread - threads + 1;
  return thread->start(thread->argument);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
  int n = __atomic_fetch_add(&started, 1, __ATOMIC_SEQ_CST);
  if (n >= THREADS) return __real_pthread_create(handle, attributes, start, argument);
  threads[n] = (struct Thread){start, argument};
  return __real_pthread_create(handle, attributes, run_numbered, &threads[n]);
}

/* sysmon runs on its thread's own stack, which Go does not align for C. */
static __attribute__((force_align_arg_pointer)) void report(void) { _exit(dprintf(STDOUT_FILENO, "%d", own_number) < 0); }

/* The priority puts it before Go's constructor. */
static __attribute__((constructor(101))) void divert_sysmon(int argc, char **argv) {
  if (argc != 2) exit(2);
  uintptr_t sysmon = strtoull(argv[1], NULL, 10), page = sysmon & -(uintptr_t)getpagesize();
  struct __attribute__((packed)) {
    uint8_t opcode;
    int32_t distance;
  } jump = {JUMP_OPCODE, (uintptr_t)report - (sysmon + sizeof jump)};
  size_t length = sysmon + sizeof jump - page;
  if (mprotect((void *)page, length, PROT_READ | PROT_WRITE) == 0) {
    memcpy((void *)sysmon, &jump, sizeof jump);
    if (mprotect((void *)page, length, PROT_READ | PROT_EXEC) == 0) return;
  }
  perror("cannot change the code of sysmon");
  exit(1);
}

int main(void) {
  sleep(PATIENCE_S);
  fputs("no thread runs sysmon\n", stderr);
  return 1;
}
