/* Points the references of everything that is loaded at other functions. */
#include "libc.h"

#include <link.h>
#include <sys/mman.h>

typedef struct {
  const Binding *first, *end;
} Bindings;

typedef struct {
  uintptr_t base, sealed, sealed_end; /* the last two bound what the loader made read-only */
  const ElfW(Sym) *symbols;
  const char *names;
} Module;

static void rebind(const Module *module, const Bindings *all, const ElfW(Rela) *relocations, size_t bytes) {
  for (const ElfW(Rela) *r = relocations; r < relocations + bytes / sizeof *r; r++) {
    const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(r->r_info)];
    int type = ELF64_R_TYPE(r->r_info);
    if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) || symbol->st_shndx != SHN_UNDEF) continue;
    for (const Binding *b = all->first; b < all->end; b++) {
      if (strcmp(module->names + symbol->st_name, b->name) != 0) continue;
      uintptr_t slot = module->base + r->r_offset, page = slot & -getpagesize();
      bool sealed = page >= module->sealed && page < module->sealed_end;
      if (sealed && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0) continue;
      *(void **)slot = b->function;
      if (sealed) mprotect((void *)page, 1, PROT_READ);
    }
  }
}

static int rebind_module(struct dl_phdr_info *info, size_t size, void *bindings) {
  (void)size;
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
  rebind(&module, bindings, (const ElfW(Rela) *)tags[DT_RELA], tags[DT_RELASZ]);
  rebind(&module, bindings, (const ElfW(Rela) *)tags[DT_JMPREL], tags[DT_PLTRELSZ]);
  return 0;
}

void sp_rebind(const Binding *bindings, size_t count) { dl_iterate_phdr(rebind_module, &(Bindings){bindings, bindings + count}); }
