/* Start-up and exit, as HsFFI.h and RtsAPI.h give them. */
#include "spindle.h"

#include <locale.h>

const RtsConfig defaultRtsConfig = {.rts_opts_enabled = RtsOptsSafeOnly, .rts_opts_suggestions = true};
const char spindle_runtime_id[] = "spindle-runtime:" SPINDLE_FINGERPRINT;

static int depth; /* hs_init and hs_exit nest */
static bool ended;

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
  __builtin_cpu_init(); /* hs_init may be called from a constructor */
  sp_vector_bytes = __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
  sp_interpose();
  sp_start_go();
  sp_shared.mStarted = 1;
  sp_catch_faults();
  sp_init(&(SpStartup){
      .mArgc = count,
      .mArgv = (uintptr_t)words,
      .mEnvironment = (uintptr_t)getenv("GHCRTS"),
      .mTrusted = (uintptr_t)secure_getenv("SPINDLE_RTS"),
      .mLinked = (uintptr_t)config.rts_opts,
      .mAllowed = config.rts_opts_enabled,
      .mSuggest = config.rts_opts_suggestions,
      .mHsMain = config.rts_hs_main,
      .mDefaultsHook = (uintptr_t)config.defaultsHook,
      .mGCDoneHook = (uintptr_t)config.gcDoneHook,
  });
  unsetenv("SPINDLE_RTS"); /* it is meant for this process, not for its children */
  sp_watch_exit();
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

void hs_exit(void) {
  if (depth <= 0) {
    errorBelch("warning: too many hs_exit()s");
    return;
  }
  if (--depth > 0) return;
  ended = true;
  if (sp_config.onExitHook) sp_config.onExitHook();
  sp_end();
  sp_restore_terminal();
  if (RtsFlags.MiscFlags.install_signal_handlers) sp_remove_default_signals();
  fflush(stdout);
}

void hs_exit_nowait(void) { hs_exit(); }
void shutdownHaskell(void) { hs_exit(); }

static void end_unless(int fast) {
  if (fast) return;
  depth = 1;
  hs_exit();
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
