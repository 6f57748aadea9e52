/* foreign import "wrapper": C function pointers that carry a Haskell closure.
 *
 * A page of identical, read-only code slots is followed by a page of records, so
 * no memory is ever writable and executable at once. */
#include "spindle.h"

#include <sys/mman.h>

void sp_adjust_registers(void);
void sp_adjust_stack(void);

/* trampolines.S knows this layout. */
typedef struct Record {
  void (*trampoline)(void);
  StgStablePtr closure;
  StgFunPtr stub;
  union {
    struct {
      uint16_t on_stack, before_sixth, before_dummy;
    };
    struct Record *next_free;
  };
} Record;

enum { PAGE = 4096, SLOT = sizeof(Record), INTEGER_REGISTERS = 6, FLOAT_REGISTERS = 8 };

/* lea PAGE-7(%rip), %r10; jmp *(%r10) */
static const unsigned char slot_code[] = {0x4c, 0x8d, 0x15, (PAGE - 7) & 0xff, (PAGE - 7) >> 8, 0, 0, 0x41, 0xff, 0x22};

/* GHC's stub declares a dummy argument after the sixth of these types. */
#define WORD_TYPES (sp_probed.mNarrowWrapperArguments ? "LlpWwSsBb" : "Llp")

static Record *free_records;

static void add_page(void) {
  char *code = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) barf("out of memory for a foreign import \"wrapper\"");
  for (int at = PAGE - SLOT; at >= 0; at -= SLOT) {
    memcpy(code + at, slot_code, sizeof slot_code);
    Record *record = (Record *)(code + PAGE + at);
    record->next_free = free_records;
    free_records = record;
  }
  if (mprotect(code, PAGE, PROT_READ | PROT_EXEC) != 0) barf("the system forbids the code of a foreign import \"wrapper\"");
}

#if HAS_AdjustorConvention
void *createAdjustor(__attribute__((unused)) int convention, StgStablePtr closure, StgFunPtr stub, char *types) {
#else
void *createAdjustor(StgStablePtr closure, StgFunPtr stub, char *types) {
#endif
  uint16_t integers = 0, words = 0, floats = 0, on_stack = 0, before_sixth = 0, before_dummy = UINT16_MAX;
  for (char *type = types; *type; type++) {
    if (*type == 'f' || *type == 'd') {
      on_stack += ++floats > FLOAT_REGISTERS;
    } else if (++integers == INTEGER_REGISTERS) {
      before_sixth = on_stack;
    } else {
      on_stack += integers > INTEGER_REGISTERS;
    }
    if (strchr(WORD_TYPES, *type) && ++words == INTEGER_REGISTERS) before_dummy = on_stack;
  }
  pthread_mutex_lock(&sp_tables);
  if (!free_records) add_page();
  Record *record = free_records;
  free_records = record->next_free;
  pthread_mutex_unlock(&sp_tables);
  *record = (Record){integers < INTEGER_REGISTERS ? sp_adjust_registers : sp_adjust_stack, closure, stub, {{on_stack, before_sixth, before_dummy}}};
  return (char *)record - PAGE;
}

void freeHaskellFunctionPtr(void *code) {
  Record *record = (Record *)((char *)code + PAGE);
  if (memcmp(code, slot_code, sizeof slot_code) != 0 || !record->trampoline) {
    errorBelch("freeHaskellFunctionPtr: not for me, guv! %p", code);
    return;
  }
  hs_free_stable_ptr(record->closure);
  pthread_mutex_lock(&sp_tables);
  *record = (Record){.next_free = free_records};
  free_records = record;
  pthread_mutex_unlock(&sp_tables);
}

void hs_free_fun_ptr(HsFunPtr function) { freeHaskellFunctionPtr((void *)function); }
