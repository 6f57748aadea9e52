/* Start-up and exit, as HsFFI.h and RtsAPI.h give them. */
#include "spindle.h"

#include <locale.h>
#include <sys/mman.h>

/* A program replaces these by defining its own. */
void StackOverflowHook(W_ bytes);
void OutOfHeapHook(W_ request, W_ limit);
void MallocFailHook(W_ request, const char *purpose);
__attribute__((weak)) void FlagDefaultsHook(void) {}
__attribute__((weak)) void OnExitHook(void) {}

const RtsConfig defaultRtsConfig = {
    .rts_opts_enabled = RtsOptsSafeOnly,
    .rts_opts_suggestions = true,
    .eventlog_writer = &FileEventLogWriter,
    .defaultsHook = FlagDefaultsHook,
    .onExitHook = OnExitHook,
    .stackOverflowHook = StackOverflowHook,
    .outOfHeapHook = OutOfHeapHook,
    .mallocFailHook = MallocFailHook,
};
const char spindle_runtime_id[] = "spindle-runtime:" SPINDLE_FINGERPRINT;

static int depth; /* hs_init and hs_exit nest */
static bool ended;

static void end_seeded_run(int status, void *unused) {
  (void)unused;
  sp_seeded_run_ends();
  if (status != 0) sp_say_farewell();
}

void hs_init_ghc(int *argc, char **argv[], RtsConfig config) {
  if (ended) {
    errorBelch("hs_init_ghc: reinitializing the RTS after shutdown is not currently supported");
    stg_exit(EXIT_FAILURE);
  }
  if (depth++ > 0) return;
  /* Keeps the marker in a link that drops unused sections. */
  __asm__ volatile("" ::"r"(spindle_runtime_id));
  sp_config = config;
  keepCAFs |= config.keep_cafs;
  setlocale(LC_CTYPE, "");

  static char *nameless[] = {"<unknown>", NULL};
  bool named = argc && argv && *argc > 0;
  int count = named ? *argc : 1;
  char **words = named ? *argv : nameless;
  setFullProgArgv(count, words);
  setProgArgv(count, words);

  sp_shared.mThreaded = sp_threaded;
  sp_vector_bytes = sp_widest_vector();
  sp_interpose();
  sp_start_go();
  sp_catch_faults();
  sp_init(&(SpStartup){
      .mArgc = count,
      .mArgv = (uintptr_t)words,
      .mEnvironment = (uintptr_t)getenv("GHCRTS"),
      .mTrusted = (uintptr_t)secure_getenv("SPINDLE_RTS"),
      .mTemporary = (uintptr_t)secure_getenv("TMPDIR"),
      .mLinked = (uintptr_t)config.rts_opts,
      .mAllowed = config.rts_opts_enabled,
      .mSuggest = config.rts_opts_suggestions,
      .mHsMain = config.rts_hs_main,
      .mDefaultsHook = (uintptr_t)config.defaultsHook,
      .mGCDoneHook = (uintptr_t)config.gcDoneHook,
      .mLogWriter = config.eventlog_writer == &FileEventLogWriter ? 0 : (uintptr_t)config.eventlog_writer,
  });
  unsetenv("SPINDLE_RTS"); /* it is meant for this process, not for its children */
  if (sp_shared.mFarewell) on_exit(end_seeded_run, NULL);
  if (sp_shared.mVirtual) sp_bind_deadlines();
  startupHpc();
  if (RtsFlags.MiscFlags.install_signal_handlers) sp_install_default_signals();
  if (named) {
    /* The caller keeps its own strings, less the runtime's options. */
    char **kept;
    getProgArgv(argc, &kept);
    for (int to = 0, from = 0; to < *argc; to++, from++) {
      while (strcmp(words[from], kept[to]) != 0) from++;
      words[to] = words[from];
    }
    if (*argc < count) words[*argc] = NULL;
  }
}

void hs_init(int *argc, char **argv[]) { hs_init_ghc(argc, argv, defaultRtsConfig); }

void hs_init_with_rtsopts(int *argc, char **argv[]) {
  RtsConfig config = defaultRtsConfig;
  config.rts_opts_enabled = RtsOptsAll;
  hs_init_ghc(argc, argv, config);
}

void startupHaskell(int argc, char *argv[], void (*root)(void)) {
  (void)root;
  hs_init(&argc, &argv);
}

typedef enum { PROCESS_ENDS, LEAVE_CALLS, AWAIT_CALLS } Ending;

/* Gives a host that goes on its threads back, and its memory unless a foreign call may use that. */
static void disband(Ending ending, bool inside_a_call) {
  sp_close_gate();
  sp_end_go();
  sp_end_tasks();
  sp_stop_pager();
  while (ending == AWAIT_CALLS && sp_calls_remain()) sp_futex_wait(&(uint32_t){0}, 0, 1000000);
  if (!inside_a_call && !sp_calls_remain()) munmap((void *)SP_HEAP_START, SP_GO_TABLES - SP_HEAP_START);
}

static void end(Ending ending) {
  if (depth <= 0) {
    errorBelch("warning: too many hs_exit()s");
    return;
  }
  if (--depth > 0) return;
  ended = true;
  if (sp_config.onExitHook) sp_config.onExitHook();
  /* A seeded run needs Go until the process exits. */
  bool thorough = ending != PROCESS_ENDS && !sp_shared.mFarewell;
  bool inside_a_call = sp_end(thorough);
  if (thorough) disband(ending, inside_a_call);
  sp_restore_terminal();
  if (RtsFlags.MiscFlags.install_signal_handlers) sp_remove_default_signals();
  fflush(stdout);
}

void hs_exit(void) { end(AWAIT_CALLS); }
void hs_exit_nowait(void) { end(LEAVE_CALLS); }
void shutdownHaskell(void) { hs_exit(); }

static void end_unless(int fast) {
  if (fast) return;
  depth = 1;
  end(PROCESS_ENDS);
}

void shutdownHaskellAndExit(int status, int fast) {
  end_unless(fast);
  stg_exit(status);
}

void shutdownHaskellAndSignal(int number, int fast) {
  end_unless(fast);
  if (sp_shared.mFarewell) sp_seeded_run_ends();
  sp_say_farewell();
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  signal(number, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &one, NULL);
  kill(getpid(), number);
  exit(0xff); /* the signal is one that does not end a process */
}

int hs_main(int argc, char *argv[], StgClosure *main_closure, RtsConfig config) {
  hs_init_ghc(&argc, &argv, config);
  Capability *cap = rts_lock();
  rts_evalLazyIO(&cap, main_closure, NULL);
  SchedulerStatus status = rts_getSchedStatus(cap);
  rts_unlock(cap);
  if (status != Success) errorBelch("main thread exited (uncaught exception)");
  shutdownHaskellAndExit(status == Success ? EXIT_SUCCESS : EXIT_KILLED, 0);
}
