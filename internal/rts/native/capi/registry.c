/* What modules register from their constructors, before Go has started: foreign
 * exports, static pointers and source locations. The first two must keep the CAFs that they refer to. */
#include "spindle.h"

#include <search.h>

typedef struct Static {
  StgWord64 key[2];
  void *closure;
  StgStablePtr stable;
} Static;

static struct ForeignExportsList *exports;
static void *statics;
static int static_count;

static void keep_exports(struct ForeignExportsList *list) {
  for (int i = 0; i < list->n_entries; i++) getStablePtr(list->exports[i]);
}

void registerForeignExports(struct ForeignExportsList *list) {
  if (sp_shared.mStarted) return keep_exports(list);
  list->next = exports;
  exports = list;
}

#if HAS_Provenance
/* Package provenance reads this list. */
IpeBufferListNode *sp_provenance;

void registerInfoProvList(IpeBufferListNode *module) {
  do module->next = LOAD(&sp_provenance);
  while (!SWAP_IF(&sp_provenance, module->next, module));
}
#endif

#if defined(CLOSURE_DESC_BUFFER_SIZE)
void formatClosureDescIpe(const InfoProvEnt *entry, char *text) { snprintf(text, CLOSURE_DESC_BUFFER_SIZE, "%u", entry->prov.closure_desc); }
#endif

static int by_key(const void *a, const void *b) { return memcmp(a, b, sizeof(((Static *)0)->key)); }

static Static *find(StgWord64 key[2]) {
  Static **found = tfind(key, &statics, by_key);
  return found ? *found : NULL;
}

static void insert(StgWord64 key[2], void *closure, StgStablePtr stable) {
  Static *entry = sp_malloc(sizeof *entry);
  *entry = (Static){{key[0], key[1]}, closure, stable};
  pthread_mutex_lock(&sp_tables);
  Static **slot = tsearch(entry, &statics, by_key);
  if (!slot) barf("out of memory for a static pointer");
  if (*slot == entry) {
    static_count++;
  } else {
    **slot = *entry;
    free(entry);
  }
  pthread_mutex_unlock(&sp_tables);
}

void hs_spt_insert(StgWord64 key[2], void *closure) { insert(key, closure, sp_shared.mStarted ? getStablePtr(closure) : NULL); }
void hs_spt_insert_stableptr(StgWord64 key[2], StgStablePtr *entry) { insert(key, NULL, *entry); }

/* Destructors call this after hs_exit, so the stable pointer is left alone. */
void hs_spt_remove(StgWord64 key[2]) {
  pthread_mutex_lock(&sp_tables);
  Static *entry = find(key);
  if (entry) {
    tdelete(key, &statics, by_key);
    free(entry);
    static_count--;
  }
  pthread_mutex_unlock(&sp_tables);
}

static HsInt seed_next_fork(HsWord64 seed, const char *story) { return sp_seed_next_fork(seed, story); }

StgPtr hs_spt_lookup(StgWord64 key[2]) {
  /* The module Test.Spindle must link on stock too, so it finds this by a key that no fingerprint has. */
  if (memcmp(key, "spindle:explore1", 2 * sizeof *key) == 0) return (StgPtr)seed_next_fork;
  pthread_mutex_lock(&sp_tables);
  Static *entry = find(key);
  StgPtr closure = entry ? deRefStablePtr(entry->stable) : NULL;
  pthread_mutex_unlock(&sp_tables);
  return closure;
}

typedef struct {
  StgPtr *next, *end;
} Listing;

static void list_key(const void *node, VISIT visit, void *state) {
  Listing *listing = state;
  if ((visit == postorder || visit == leaf) && listing->next < listing->end) *listing->next++ = (*(Static **)node)->key;
}

int hs_spt_keys(StgPtr keys[], int room) {
  Listing listing = {keys, keys + room};
  pthread_mutex_lock(&sp_tables);
  twalk_r(statics, list_key, &listing);
  pthread_mutex_unlock(&sp_tables);
  return listing.next - keys;
}

int hs_spt_key_count(void) { return static_count; }

static void keep_static(const void *node, VISIT visit, int level) {
  (void)level;
  Static *entry = *(Static **)node;
  if (visit == postorder || visit == leaf) entry->stable = getStablePtr(entry->closure);
}

extern char HS_unpackCString_closure[], HS_runMainIO_closure[];

void sp_keep_registered(void) {
  for (; exports; exports = exports->next) keep_exports(exports);
  twalk(statics, keep_static);
  /* The closures that C refers to by name; Go keeps its own. */
  void *named[] = {runIO_closure, runNonIO_closure, HS_runMainIO_closure, HS_unpackCString_closure};
  for (size_t i = 0; i < sizeof named / sizeof *named; i++) getStablePtr(named[i]);
}
