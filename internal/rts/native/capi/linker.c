/* The linker API, over the system's dynamic loader. That is all that a dynamically
 * linked GHC uses: it turns object files into shared libraries itself. */
#include "spindle.h"

#include <ar.h>
#include <dlfcn.h>

typedef struct Library {
  struct Library *older;
  void *handle;
} Library;

static Library *newest;

/* Code that is loaded later may use any CAF, so none may be collected. */
void initLinker_(int retain_cafs) { keepCAFs |= retain_cafs != 0; }
void setKeepCAFs(void) { keepCAFs = true; }
void initLinker(void) { initLinker_(1); }

/* A name such as libm.so may belong to a linker script, which the loader refuses as
 * "PATH: invalid ELF header". Opens the first library that the script lists. */
static void *open_through_script(const char *complaint) {
  const char *end = strstr(complaint, ": invalid ELF header");
  if (!end) end = strstr(complaint, ": file too short");
  char *path = end ? strndup(complaint, end - complaint) : NULL, word[4096];
  FILE *script = path ? fopen(path, "re") : NULL;
  void *handle = NULL;
  for (bool listing = false; script && !handle; fgetc(script)) {
    int found = fscanf(script, "%4095[^ \t\r\n(),\"]", word);
    if (found == EOF) break;
    if (found == 1 && listing && strstr(word, ".so")) handle = sp_open_library(word);
    listing |= found == 1 && (strcmp(word, "GROUP") == 0 || strcmp(word, "INPUT") == 0);
  }
  if (script) fclose(script);
  free(path);
  return handle;
}

/* Returns a handle, or null and a message that the caller frees. */
void *loadNativeObj(pathchar *name, char **complaint) {
  void *handle = sp_open_library(name);
  if (!handle) {
    const char *reason = dlerror();
    char *copy = strcpy(sp_malloc(strlen(reason) + 1), reason);
    if (!(handle = open_through_script(copy))) return *complaint = copy, NULL;
    free(copy);
  }
  Library *library = sp_malloc(sizeof *library);
  library->handle = handle;
  do library->older = LOAD(&newest);
  while (!SWAP_IF(&newest, library->older, library));
  return handle;
}

/* The code stays mapped, since the heap may still point into it. Only its names go. */
HsInt unloadNativeObj(void *handle) {
  for (Library *library = LOAD(&newest); library && handle; library = library->older)
    if (SWAP_IF(&library->handle, handle, NULL)) return 1;
  return 0;
}

void *lookupSymbolInNativeObj(void *handle, const char *name) { return dlsym(handle, name); }

const char *addDLL(pathchar *name) {
  char *complaint = NULL;
  loadNativeObj(name, &complaint);
  return complaint;
}

/* The program's own definition comes first. Among libraries the newest wins, so that
 * a module which is loaded again replaces the old one. */
void *lookupSymbol(char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  for (Library *library = LOAD(&newest); library && !found; library = library->older) {
    void *handle = LOAD(&library->handle);
    if (handle) found = dlsym(handle, name);
  }
  return found;
}

static HsInt refuse(const char *path) {
  errorBelch("Spindle loads only shared libraries, and %s is a static object; link the program with -dynamic", path);
  return 0;
}

HsInt loadObj(pathchar *path) { return refuse(path); }
HsInt unloadObj(pathchar *path) { return refuse(path); }
HsInt purgeObj(pathchar *path) { return refuse(path); }

/* From glibc 2.34 on, librt.a and its kin are archives with no members. */
HsInt loadArchive(pathchar *path) {
  char start[SARMAG + 1];
  FILE *archive = fopen(path, "re");
  bool empty = archive && fread(start, 1, sizeof start, archive) == SARMAG && memcmp(start, ARMAG, SARMAG) == 0;
  if (archive) fclose(archive);
  return empty || refuse(path);
}

/* These two concern only static objects, of which none is ever loaded. */
HsInt resolveObjs(void) { return 1; }
void revertCAFs(void) {}

/* These have a meaning only on Windows. */
HsPtr addLibrarySearchPath(pathchar *path) { return (void)path, NULL; }
HsBool removeLibrarySearchPath(HsPtr added) { return (void)added, HS_BOOL_FALSE; }
pathchar *findSystemLibrary(pathchar *name) { return (void)name, NULL; }
