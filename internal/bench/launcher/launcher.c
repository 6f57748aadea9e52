/* launcher REPORT PROGRAM ARGS...
 *
 * Runs a program and writes to REPORT
 * "WAIT-STATUS WALL-NANOSECONDS CPU-NANOSECONDS PEAK-KILOBYTES".
 *
 * Linux counts in a process's ru_maxrss the memory that it had before exec, so
 * a child of the Go driver would never seem smaller than the driver. A child of
 * this program starts from a few hundred kilobytes. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static long long nanoseconds(struct timeval t) {
  return t.tv_sec * 1000000000LL + t.tv_usec * 1000LL;
}

static int fail(const char *what) {
  perror(what);
  return 127;
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;

  long long start = now();
  pid_t child = fork();
  if (child < 0) return fail("fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the driver ends a hang by killing us */
    execv(argv[2], argv + 2);
    _exit(fail(argv[2]));
  }
  int status;
  struct rusage usage;
  if (wait4(child, &status, 0, &usage) < 0) return fail("wait4");
  long long elapsed = now() - start;

  FILE *report = fopen(argv[1], "w");
  if (!report) return fail(argv[1]);
  long long cpu = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
  fprintf(report, "%d %lld %lld %ld\n", status, elapsed, cpu, usage.ru_maxrss);
  return fclose(report) == 0 ? 0 : fail(argv[1]);
}
