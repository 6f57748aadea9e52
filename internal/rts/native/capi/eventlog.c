/* Starting and ending the eventlog, as rts/EventLogWriter.h gives it. */
#include "spindle.h"

#include <fcntl.h>
#include <limits.h>

uintptr_t sp_start_log(const EventLogWriter *writer);
void sp_end_log(void);
uintptr_t sp_is_logging(void);

enum EventLogStatus eventLogStatus(void) { return sp_shared.mStarted && sp_is_logging() ? EVENTLOG_RUNNING : EVENTLOG_NOT_CONFIGURED; }

bool startEventLogging(const EventLogWriter *writer) {
  Capability *cap = rts_lock();
  bool started = sp_start_log(writer);
  rts_unlock(cap);
  return started;
}

void endEventLogging(void) {
  if (eventLogStatus() != EVENTLOG_RUNNING) return;
  Capability *cap = rts_lock();
  sp_end_log();
  rts_unlock(cap);
}

/* This writer is for programs to pass or to wrap. For -l, package record writes the file itself. */
static int file = -1;
static pid_t first_process;

static void open_file(void) {
  char name[PATH_MAX];
  const char *given = RtsFlags.TraceFlags.trace_output;
  if (!first_process) first_process = getpid();
  if (first_process != getpid()) {
    snprintf(name, sizeof name, "%s.%d.eventlog", sp_program_name(), getpid());
  } else {
    snprintf(name, sizeof name, "%s%s", given ?: sp_program_name(), given ? "" : ".eventlog");
  }
  file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0) sysErrorBelch("cannot write the eventlog %s", name);
}

static bool write_file(void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = write(file, (char *)bytes + done, size - done);
    if (written < 0 && errno != EINTR) return false;
    done += written > 0 ? written : 0;
  }
  return true;
}

static void close_file(void) {
  close(file);
  file = -1;
}

static void do_nothing(void) {}
static bool discard(void *bytes, size_t size) { return (void)bytes, (void)size, true; }

const EventLogWriter FileEventLogWriter = {open_file, write_file, do_nothing, close_file};
const EventLogWriter NullEventLogWriter = {do_nothing, discard, do_nothing, do_nothing};
