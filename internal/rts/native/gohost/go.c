/* Starts Go by hand, with an environment of our own, and undoes its side effects,
 * so that a program and its user never see it. */
#include "spindle.h"

#include <link.h>
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

void _rt0_amd64_linux_lib(int argc, char **argv);
extern uint32_t go_initialised __asm__("main.initialised");

/* Go's references to mmap come here. It reserves over a gigabyte for tables of
 * which it maps a few pages; `ulimit -v` would count all of it. Those tables get
 * addresses that nothing else uses instead, and no reservation. */
void *sp_go_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset) {
  static uintptr_t next = SP_GO_TABLES;
  if (!at && protection == PROT_NONE && size >= 8 << 20) return (void *)__atomic_fetch_add(&next, (size + 0xffff) & -0x10000, __ATOMIC_SEQ_CST);
  /* Go reads a single page of a table before it writes there, which would take two faults. */
  if (size == (size_t)getpagesize() && protection != PROT_NONE) flags |= MAP_POPULATE;
  return mmap(at, size, protection, flags, fd, offset);
}

/* Go asks for the bounds of each thread's stack, which for the first thread means
 * reading /proc. It runs on a side stack, so the answer would be of no use. */
int sp_go_thread_attributes(pthread_t thread, pthread_attr_t *attributes) { return (void)thread, (void)attributes, ENOSYS; }

static int add_tls(struct dl_phdr_info *module, size_t size, void *total) {
  (void)size;
  for (int i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_TLS) *(size_t *)total += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
  return 0;
}

/* glibc takes a thread's TLS out of its stack. */
size_t sp_tls_size(void) {
  static size_t total;
  if (!total) dl_iterate_phdr(add_tls, &total);
  return total;
}

/* Go unblocks some signals on each of its threads, as its table tells it to. It would then take
 * those that the program has blocked. internal/rtsbuild checks the layout. */
extern struct {
  int32_t flags;
  const char *name;
  size_t length;
} go_signals[NSIG] __asm__("runtime.sigtable");

static void leave_signals_blocked(void) {
  enum { GO_UNBLOCKS = 1 << 7, RESERVED = 32 };
  for (int number = 1; number < NSIG; number++)
    if (number != SIGSEGV && number != SIGBUS && number != SIGFPE && number != RESERVED) go_signals[number].flags &= ~GO_UNBLOCKS;
}

#define QUOTED(text) #text
#define MAXPROCS(count) "GOMAXPROCS=" QUOTED(count)

void sp_start_go(void) {
  leave_signals_blocked();
  /* Go reads the environment and the auxiliary vector from behind argv. */
  static char *vector[24] = {
      "haskell", NULL,
      "GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,decoratemappings=0,cgocheck=0,memprofilerate=0",
      "GOGC=off", "GOTRACEBACK=single", NULL, NULL,
  };
  vector[5] = sp_threaded ? MAXPROCS(SP_GO_PROCS_THREADED) : MAXPROCS(SP_GO_PROCS);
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

  /* Each thread's malloc arena would reserve 64 MB. */
  struct rlimit addresses;
  if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);

  /* Go's threads take their signal mask from this one. */
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  _rt0_amd64_linux_lib(1, vector);
  while (!LOAD(&go_initialised)) sp_futex_wait(&go_initialised, 0, -1);

  sp_shared.mStarted = 1;
  sp_nothing(); /* the first request builds the runtime */

  for (int i = 0; i < TAKEN; i++) sigaction(taken[i], &actions[i], NULL);
  setrlimit(RLIMIT_NOFILE, &files);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
