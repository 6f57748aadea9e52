/* A library that knows nothing of signal stacks. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { STACK_USE = 64 * 1024, MOST_ROUNDS = 100000 };

static atomic_int handled, damaged, sending;
static int number;
static pthread_t sender;

static void handler(int received) {
  volatile unsigned char frame[STACK_USE];
  for (int i = STACK_USE - 1; i >= 0; i -= 8) frame[i] = i / 8 + received;
  for (int i = STACK_USE - 1; i >= 0; i -= 8) damaged += frame[i] != (unsigned char)(i / 8 + received);
  handled++;
}

static void handler_with_info(int received, siginfo_t *info, void *context) {
  damaged += info->si_signo != received || !context;
  handler(received);
}

static void *signal_every_thread(void *unused) {
  for (int round = 0; round < MOST_ROUNDS && sending; round++) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) abort();
    for (struct dirent *entry; (entry = readdir(threads));) {
      int thread = atoi(entry->d_name);
      if (thread) tgkill(getpid(), thread, number);
      usleep(100);
    }
    closedir(threads);
  }
  return unused;
}

void start_stream(int use_sigaction) {
  number = use_sigaction ? SIGUSR2 : SIGUSR1;
  if (use_sigaction) sigaction(number, &(struct sigaction){.sa_sigaction = handler_with_info, .sa_flags = SA_SIGINFO}, NULL);
  else signal(number, handler);
  handled = 0, sending = 1;
  if (pthread_create(&sender, NULL, signal_every_thread, NULL)) abort();
}

int signals_handled(void) { return handled; }

int stop_stream(void) {
  sending = 0;
  pthread_join(sender, NULL);
  return damaged;
}
