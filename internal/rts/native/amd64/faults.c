/* Says whose code a fault happened in, and then lets the signal end the process. */
#include "spindle.h"

#include <dlfcn.h>
#include <ucontext.h>

static const char *culprit(uintptr_t pc) {
  if (sp_is_go_code(pc))
    return "in Spindle's runtime. This is a bug in Spindle, unless foreign or unsafe code has overwritten the heap; +RTS -DS may tell";
  if (!sp_task || sp_task->mForeign) return "in foreign code, not in the Haskell runtime";
  return "in an unsafe foreign call or in Haskell code that uses pointers, not in the Haskell runtime";
}

static void on_fault(int number, siginfo_t *info, void *context) {
  if (info->si_code > 0) { /* raised by the processor, not sent */
    uintptr_t pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    const char *what = number == SIGSEGV ? "segmentation fault" : number == SIGBUS ? "bus error" : "arithmetic fault";
    Dl_info place = {0};
    dladdr((void *)pc, &place);
    char line[768];
    int length = snprintf(line, sizeof line, "%.100s: %s at address %p (instruction %p of %.200s) %s\n", sp_program_name(), what,
                          info->si_addr, (void *)pc, place.dli_fname ? place.dli_fname : "no file", culprit(pc));
    (void)!write(STDERR_FILENO, line, length);
  }
  sp_say_farewell();
  raise(number); /* SA_RESETHAND has restored the default */
}

void sp_catch_faults(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    struct sigaction before, action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    /* A host program's own handler stays. */
    if (sigaction(faults[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL) sigaction(faults[i], &action, NULL);
  }
}
