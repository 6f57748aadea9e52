/* Messages on standard error, in the words that GHC programs are known by. */
#include "spindle.h"

const char *sp_program_path;

const char *sp_program_name(void) {
  const char *path = sp_program_path ? sp_program_path : program_invocation_name;
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static void print(const char *label, const char *format, va_list arguments, const char *cause) {
  flockfile(stderr);
  fprintf(stderr, "%s: %s", sp_program_name(), label);
  vfprintf(stderr, format, arguments);
  fprintf(stderr, "%s%s\n", *cause ? ": " : "", cause);
  funlockfile(stderr);
}

void rtsErrorMsgFn(const char *format, va_list arguments) { print("", format, arguments, ""); }
void rtsSysErrorMsgFn(const char *format, va_list arguments) { print("", format, arguments, strerror(errno)); }

/* The debugging functions return a length or nothing, as the headers have it. */
typedef __typeof__(vdebugBelch(NULL, NULL)) Length;

Length rtsDebugMsgFn(const char *format, va_list arguments) { return (Length)vfprintf(stderr, format, arguments); }

void rtsFatalInternalErrorFn(const char *format, va_list arguments) {
  print("internal error: ", format, arguments, "");
  sp_say_farewell();
  abort();
}

RtsMsgFunction *errorMsgFn = rtsErrorMsgFn, *fatalInternalErrorFn = rtsFatalInternalErrorFn;
Length (*debugMsgFn)(const char *, va_list) = rtsDebugMsgFn;

void verrorBelch(const char *format, va_list arguments) { errorMsgFn(format, arguments); }
void vsysErrorBelch(const char *format, va_list arguments) { rtsSysErrorMsgFn(format, arguments); }
Length vdebugBelch(const char *format, va_list arguments) { return debugMsgFn(format, arguments); }

void vbarf(const char *format, va_list arguments) {
  fatalInternalErrorFn(format, arguments);
  stg_exit(EXIT_INTERNAL_ERROR);
}

#define VARIADIC(name, with_list) \
  void name(const char *format, ...) { \
    va_list arguments; \
    va_start(arguments, format); \
    with_list(format, arguments); \
    va_end(arguments); \
  }

/* base reports an uncaught exception with this very format. */
static void complain(const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  verrorBelch(format, arguments);
  if (sp_shared.mFarewell && sp_task && strcmp(format, "%s") == 0) sp_complained(va_arg(again, const char *));
  va_end(again);
}

VARIADIC(errorBelch, complain)
VARIADIC(sysErrorBelch, vsysErrorBelch)
VARIADIC(debugBelch, vdebugBelch)
VARIADIC(barf, vbarf)

void _assertFail(const char *file, unsigned int line) { barf("ASSERTION FAILED: file %s, line %u\n", file, line); }

void sp_entered(StgClosure *object) {
  barf("an object of type %u, which is no value, was evaluated; unsafeCoerce# can cause this", get_itbl(object)->type);
}

/* A program replaces the hooks by defining its own. */
__attribute__((weak)) void MallocFailHook(W_ request, const char *purpose) {
  errorBelch("out of memory: malloc failed on a request for %" FMT_Word " bytes for %s", request, purpose);
}

void *sp_malloc(size_t bytes) {
  void *memory = malloc(bytes);
  if (memory) return memory;
  (sp_config.mallocFailHook ?: MallocFailHook)(bytes, "the runtime's tables");
  stg_exit(EXIT_HEAPOVERFLOW);
}

static void suggest(const char *flag) {
  if (!sp_config.rts_opts_suggestions) return;
  errorBelch("%s `+RTS %s' to increase it.", sp_config.rts_opts_enabled == RtsOptsAll ? "Use" : "Relink with -rtsopts and use", flag);
}

__attribute__((weak)) void StackOverflowHook(W_ bytes) {
  errorBelch("Stack space overflow: current size %" FMT_Word " bytes.", bytes);
  suggest("-Ksize -RTS");
}

__attribute__((weak)) void OutOfHeapHook(W_ request, W_ bytes) {
  (void)request;
  if (bytes == 0) return errorBelch("Out of memory");
  errorBelch("Heap exhausted;");
  errorBelch("Current maximum heap size is %" FMT_Word " bytes (%" FMT_Word " MB).", bytes, bytes >> 20);
  suggest("-M<size>");
}

void reportStackOverflow(StgTSO *thread) { (sp_config.stackOverflowHook ?: StackOverflowHook)((W_)((SpTSO *)thread)->mStackWords * sizeof(W_)); }
void reportHeapOverflow(void) { (sp_config.outOfHeapHook ?: OutOfHeapHook)(0, (W_)RtsFlags.GcFlags.maxHeapSize * BLOCK_SIZE); }

void _warnFail(const char *file, unsigned int line) { errorBelch("ASSERTION FAILED: file %s, line %u", file, line); }
void rtsBadAlignmentBarf(void) { barf("Encountered incorrectly aligned pointer."); }
void rtsOutOfBoundsAccess(void) { barf("Encountered out of bounds array access."); }
void rtsMemcpyRangeOverlap(void) { barf("Encountered overlapping source/destination ranges in a memcpy-using op."); }
