/* What only the shared runtime needs. */
#include "spindle.h"
#if defined(SPINDLE_DYNAMIC)

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

/* spindle exec preloads this library. The program and its children get the
 * environment and the descriptors that spindle was given. */
__attribute__((constructor)) static void undo_preload(void) {
  const char *folder = getenv("SPINDLE_EXEC_FD"), *own = getenv("SPINDLE_EXEC_PRELOAD");
  if (!folder) return;
  if (*folder) close(atoi(folder));
  if (own) {
    setenv("LD_PRELOAD", own, 1);
  } else {
    unsetenv("LD_PRELOAD");
  }
  unsetenv("SPINDLE_EXEC_FD");
  unsetenv("SPINDLE_EXEC_PRELOAD");
}

/* When a C program loads a Haskell library, libc comes before this one in the order
 * of lookup, and its functions would not be those of interpose.c and virtual.c. So the
 * references of everything that is loaded are bound again. */
#define INTERPOSED(F) \
  F(epoll_wait) F(poll) F(select) F(nanosleep) F(usleep) F(sleep) F(close) F(sigaction) F(signal) F(__sysv_signal) \
  F(clock_gettime) F(gettimeofday) F(time) F(epoll_ctl) F(connect) F(accept) F(accept4)

#define DECLARE(name) void own_##name(void) __asm__(#name);
#define ENTRY(name) {#name, own_##name},
INTERPOSED(DECLARE)

static const struct {
  const char *name;
  void (*function)(void);
} interposed[] = {INTERPOSED(ENTRY)};

typedef struct {
  uintptr_t base, sealed, sealed_end; /* the last two bound what the loader made read-only */
  const ElfW(Sym) *symbols;
  const char *names;
} Module;

static void rebind(const Module *module, const ElfW(Rela) *relocations, size_t bytes) {
  for (const ElfW(Rela) *r = relocations; r < relocations + bytes / sizeof *r; r++) {
    const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(r->r_info)];
    int type = ELF64_R_TYPE(r->r_info);
    if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) || symbol->st_shndx != SHN_UNDEF) continue;
    for (size_t i = 0; i < sizeof interposed / sizeof *interposed; i++) {
      if (strcmp(module->names + symbol->st_name, interposed[i].name) != 0) continue;
      uintptr_t slot = module->base + r->r_offset, page = slot & -getpagesize();
      bool sealed = page >= module->sealed && page < module->sealed_end;
      if (sealed && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0) continue;
      *(void (**)(void))slot = interposed[i].function;
      if (sealed) mprotect((void *)page, 1, PROT_READ);
    }
  }
}

static int rebind_module(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  Module module = {.base = info->dlpi_addr};
  uintptr_t tags[DT_JMPREL + 1] = {0};
  for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
    uintptr_t start = module.base + segment->p_vaddr;
    if (segment->p_type == PT_GNU_RELRO) module.sealed = start & -getpagesize(), module.sealed_end = (start + segment->p_memsz) & -getpagesize();
    /* The loader makes the addresses absolute only if it can write them. */
    if (segment->p_type != PT_DYNAMIC || !(segment->p_flags & PF_W)) continue;
    for (const ElfW(Dyn) *entry = (const ElfW(Dyn) *)start; entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag <= DT_JMPREL) tags[entry->d_tag] = entry->d_un.d_ptr;
  }
  module.symbols = (const ElfW(Sym) *)tags[DT_SYMTAB];
  module.names = (const char *)tags[DT_STRTAB];
  rebind(&module, (const ElfW(Rela) *)tags[DT_RELA], tags[DT_RELASZ]);
  rebind(&module, (const ElfW(Rela) *)tags[DT_JMPREL], tags[DT_PLTRELSZ]);
  return 0;
}

void sp_interpose(void) {
  void *program = dlopen(NULL, RTLD_LAZY);
  if (dlsym(program, "epoll_wait") != (void *)own_epoll_wait) dl_iterate_phdr(rebind_module, NULL);
}

#else
void sp_interpose(void) {}
#endif
