/* Runs a Haskell thread an instruction at a time. See Note [Preempting between instructions] in
 * package seeded. */
#include "spindle.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100, RED_ZONE = 128, PATIENCE = 256, MOST_OWN = 4096 };

/* The runtime's own code lies between these. */
extern const char sp_text_start[], sp_text_end[];
void sp_gate_leave(void), sp_step_again(void);

typedef enum { OTHER, LOAD_FROM, STORE_TO, CALL } Action;

typedef struct {
  Action action;
  int base; /* the register of a memory operand, as the processor numbers them, or -1 */
} Instruction;

/* This knows the few ways in which GHC reads and writes memory. */
static Instruction decode(const uint8_t *code) {
  while (*code == 0x66 || *code == 0x67 || *code == 0x3E || *code == 0xF0 || *code == 0xF2 || *code == 0xF3) code++;
  int extension = (*code & 0xF0) == 0x40 ? (*code++ & 1) << 3 : 0, opcode = *code++;
  if (opcode == 0x0F) opcode = 0x100 | *code++;
  Action action;
  switch (opcode) {
  case 0xE8: return (Instruction){CALL, -1};
  case 0xFF: return (Instruction){(*code >> 3 & 7) == 2 ? CALL : OTHER, -1};
  case 0x01: case 0x29: case 0x88: case 0x89: case 0xC6: case 0xC7: case 0x111: action = STORE_TO; break;
  case 0x03: case 0x39: case 0x3B: case 0x63: case 0x8B: case 0x110: case 0x1B6: case 0x1B7: case 0x1BE: case 0x1BF: action = LOAD_FROM; break;
  default: return (Instruction){OTHER, -1};
  }
  int mode = *code >> 6, base = (*code & 7) == 4 ? code[1] & 7 : *code & 7;
  return (Instruction){action, mode == 3 || (mode == 0 && base == 5) ? -1 : base | extension};
}

static bool is_mutable(const void *info) {
  return info == &stg_MUT_VAR_CLEAN_info || info == &stg_MUT_VAR_DIRTY_info || info == &stg_ARR_WORDS_info ||
         info == &stg_MUT_ARR_PTRS_CLEAN_info || info == &stg_MUT_ARR_PTRS_DIRTY_info ||
         info == &stg_SMALL_MUT_ARR_PTRS_CLEAN_info || info == &stg_SMALL_MUT_ARR_PTRS_DIRTY_info;
}

/* Whether the instruction reads or writes what another thread may write. */
static bool is_shared(Instruction i, const greg_t *registers) {
  /* Sp, Hp, BaseReg and C's stack pointer lead to what is the thread's own. */
  static const int slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, -1, -1, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11, -1, -1, REG_R14, REG_R15};
  if (i.base < 0 || slots[i.base] < 0) return false;
  uintptr_t base = registers[slots[i.base]], space = base >> SP_SPACE_SHIFT;
  bool moves = space == SP_HEAP_START >> SP_SPACE_SHIFT || space == SP_YOUNG_SPACE;
  if (i.action == STORE_TO || sp_shared.mStepStores) return i.action == STORE_TO;
  return moves ? base % 8 == 0 && is_mutable(*(void **)base) : space == SP_PINNED_SPACE || space == SP_LARGE_SPACE;
}

/* The registers of a parked thread wait on its own stack. */
typedef struct {
  gregset_t registers;
  size_t float_bytes;
  char floats[];
} Saved;

static PER_THREAD Saved *resuming;

static void park(Saved *saved) {
  sp_stepped();
  resuming = saved;
  __asm__ volatile("int3" ::: "memory");
}

/* The kernel says in the last bytes of the legacy area how much it has saved. */
static size_t float_bytes(const ucontext_t *context) {
  const struct _fpx_sw_bytes *note = (const void *)((const char *)context->uc_mcontext.fpregs + 512 - sizeof *note);
  return note->magic1 == FP_XSTATE_MAGIC1 ? note->extended_size : 512;
}

/* Has the thread call park when the handler returns. */
static void divert(ucontext_t *context, SpMachine *machine) {
  greg_t *registers = context->uc_mcontext.gregs;
  size_t floats = float_bytes(context);
  Saved *saved = (Saved *)((registers[REG_RSP] - RED_ZONE - sizeof *saved - floats) & -16);
  memcpy(saved->registers, registers, sizeof saved->registers);
  memcpy(saved->floats, context->uc_mcontext.fpregs, saved->float_bytes = floats);
  machine->mHp = registers[REG_R12], machine->mSp = registers[REG_RBP], machine->mContinuation = registers[REG_RIP];
  registers[REG_RDI] = (greg_t)saved, registers[REG_RSP] = (greg_t)saved - 8, registers[REG_RIP] = (greg_t)park;
}

static void end_steps(greg_t *registers) {
  registers[REG_EFL] &= ~TRAP_FLAG;
  STORE(&sp_shared.mStepShield, 0);
}

/* A call of C ends the stepping, unless it turns out to be the first entry of a CAF. That may
 * take a few instructions to show, through a table of jumps. */
enum { CALL_STEPS = 3 };
static int into_call;

static void follow_call(greg_t *registers) {
  if (registers[REG_RIP] == (greg_t)newCAF) {
    uintptr_t *return_address = (uintptr_t *)registers[REG_RSP];
    sp_shared.mStepReturn = *return_address;
    *return_address = (uintptr_t)sp_step_again;
    registers[REG_EFL] &= ~TRAP_FLAG;
    into_call = 0;
  } else if (--into_call == 0) {
    end_steps(registers);
  }
}

static struct sigaction other_handler;
static int own_in_a_row;

static void on_trap(int number, siginfo_t *info, void *argument) {
  (void)info;
  ucontext_t *context = argument;
  greg_t *registers = context->uc_mcontext.gregs;
  if (resuming) {
    memcpy(registers, resuming->registers, sizeof resuming->registers);
    memcpy(context->uc_mcontext.fpregs, resuming->floats, resuming->float_bytes);
    resuming = NULL;
    return;
  }
  if (!(registers[REG_EFL] & TRAP_FLAG)) { /* the program's own */
    sigaction(number, &other_handler, NULL);
    raise(number);
    return;
  }
  const char *pc = (const char *)registers[REG_RIP];
  SpMachine *machine = sp_machine((void *)registers[REG_R13]);
  if (into_call > 0) return follow_call(registers);
  Instruction next = decode((const uint8_t *)pc);
  /* The runtime's own instructions do not count, since there are more of them in a run that writes its story. */
  bool own = pc >= sp_text_start && pc < sp_text_end;
  uint64_t count = sp_shared.mStepCount += !own;
  own_in_a_row = own ? own_in_a_row + 1 : 0;
  bool spent = count > sp_shared.mStepAmount + PATIENCE || own_in_a_row > MOST_OWN;
  if (next.action == CALL && !spent) {
    into_call = CALL_STEPS;
    return;
  }
  sp_shared.mStepAtGate = pc == (const char *)sp_gate_leave && !spent;
  bool ends = spent || sp_shared.mStepAtGate;
  /* The runtime's code counts on not being stopped, and so does a heap check that is about to fail. */
  bool stops = !ends && !own && (uintptr_t)registers[REG_R12] <= machine->mHpLim && !machine->mHpAlloc &&
               (sp_shared.mStepAccess ? is_shared(next, registers) && --sp_shared.mStepAccess == 0 : count >= sp_shared.mStepAmount);
  if (!ends && !stops) return;
  end_steps(registers);
  if (stops) divert(context, machine);
}

/* The program may have changed the handler or the mask since the last time. */
void sp_prepare_steps(void) {
  struct sigaction before, action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigset_t trap;
  own_in_a_row = 0;
  if (sigaction(SIGTRAP, &action, &before) == 0 && before.sa_sigaction != on_trap) other_handler = before;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  pthread_sigmask(SIG_UNBLOCK, &trap, NULL);
}
