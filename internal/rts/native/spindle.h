/* Included by every C file. */
#pragma once
#define _GNU_SOURCE
#include "Rts.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "layout.h"

/* See Note [Memory ordering] in package abi. */
#define LOAD(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
#define STORE(p, v) __atomic_store_n(p, v, __ATOMIC_SEQ_CST)
#define PUBLISH(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define SWAP_IF(p, from, to) __sync_bool_compare_and_swap(p, from, to)
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

extern PER_THREAD SpTask *sp_task;
/* All that Go keeps in thread-local storage. */
extern PER_THREAD void *sp_goroutine __asm__("runtime.tlsg");
extern SpShared sp_shared;
extern RtsConfig sp_config;
extern const int sp_threaded;
void *sp_open_library(const char *name);
extern const SpProbed sp_probed;
extern uint32_t sp_vector_bytes;
uint32_t sp_widest_vector(void);
extern bool keepCAFs;
extern const char *sp_program_path;
/* Guards the small tables that C keeps. */
extern pthread_mutex_t sp_tables;

static inline SpMachine *sp_machine(void *registers) { return (SpMachine *)((char *)registers - SP_REGISTERS); }

/* A field of the capability.Cap that a machine starts. */
#define CAP(type, field) ((type *)((char *)machine + SP_CAP_##field))

/* See Note [Safe calls] in package world. */
static inline void sp_keep_capability(SpTask *task, SpMachine *machine) {
  task->mKept = (uintptr_t)machine;
  task->mGoroutine = (uintptr_t)sp_goroutine;
  task->mForeign = 1;
  task->mInGo = 0;
  machine->mCalls++;
  PUBLISH(&machine->mCaller, (uintptr_t)task);
}

/* Answered in Go; package capi describes them. */
void sp_init(SpStartup *startup);
uintptr_t sp_end(uintptr_t thorough);
void sp_nothing(void);
void sp_leave(void);
uintptr_t sp_suspend(void);
SpMachine *sp_resume(uintptr_t reclaimed);
void sp_will_block(void);
uintptr_t sp_will_poll(int epoll);
SpMachine *sp_lock(void);
void sp_unlock(void);
uintptr_t sp_eval(uintptr_t way, Capability **cap, HaskellObj closure, HaskellObj *result);
StgClosure *sp_allocate(const void *info, size_t bytes);
void sp_grow_remembered(void);
void sp_wake_thief(void);
void sp_collect(uintptr_t major);
void sp_set_capabilities(uintptr_t n);
intptr_t sp_fork_process(Capability **cap);
uintptr_t sp_await_virtually(void *pollfds, uintptr_t count, int64_t deadline);
void sp_awaits(int fd);
void sp_stepped(void);
size_t sp_transfer(size_t size, uintptr_t blocks, void *caller);
void sp_complained(const char *message);
uintptr_t sp_seed_next_fork(uint64_t seed, const char *story);
uintptr_t sp_connects(const void *address, uintptr_t length);
void sp_meets_outside(const char *cause);
void sp_start_bound(HsStablePtr action);
void sp_seeded_run_ends(void);
void sp_dump_threads(void);

void sp_interpose(void);
void sp_start_go(void);
size_t sp_tls_size(void);
extern const char go_text[] __asm__("runtime.text"), go_text_end[] __asm__("runtime.etext");
static inline bool sp_is_go_code(uintptr_t pc) { return pc >= (uintptr_t)go_text && pc < (uintptr_t)go_text_end; }
void sp_freeze_go(void);
void sp_thaw_go(bool in_child);
void sp_close_gate(void);
void sp_open_gate(bool in_child);
void sp_forget_signals(void);
void sp_thread_refused(int error) __attribute__((noreturn));
void sp_futex_wait(uint32_t *word, uint32_t expected, int64_t nanoseconds);
void sp_futex_wake(uint32_t *word);
void sp_keep_registered(void);
void sp_note_outside(const char *cause);
void sp_say_farewell(void);
void sp_bind_deadlines(void);
void sp_nudge(pid_t thread);
void sp_run_aside(void (*function)(void));
void sp_take_sample(siginfo_t *info, void *context);
void sp_on_quit(int number);
void sp_forget_dump(void);
void sp_end_go(void);
void sp_end_tasks(void);
bool sp_calls_remain(void);
void sp_end_thread(void) __attribute__((noreturn));
void sp_stop_pager(void);
void sp_suspend_process(int number);
void sp_catch_faults(void);
void sp_install_default_signals(void);
void sp_remove_default_signals(void);
void sp_restore_terminal(void);
const char *sp_program_name(void);
void *sp_malloc(size_t bytes);
