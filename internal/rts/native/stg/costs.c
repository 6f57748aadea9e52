/* Cost-centre stacks, as compiled code changes them at nearly every call. Package costs
 * makes new ones and reports. */
#include "spindle.h"
#if defined(PROFILING)

#include <stddef.h>

#define SAME(theirs, field, ours) (offsetof(theirs, field) == OFF_##ours)
_Static_assert(SAME(CostCentre, srcloc, CostCentre_Source) && SAME(CostCentre, is_caf, CostCentre_IsCAF) &&
                   SAME(CostCentre, link, CostCentre_Next), "CostCentre");
_Static_assert(SAME(CostCentreStack, indexTable, CostStack_Edges) && SAME(CostCentreStack, depth, CostStack_Depth) &&
                   SAME(CostCentreStack, scc_count, CostStack_Entries) && SAME(CostCentreStack, time_ticks, CostStack_Ticks) &&
                   SAME(CostCentreStack, mem_alloc, CostStack_Words) && sizeof(CostCentreStack) == SIZE_CostStack, "CostCentreStack");
_Static_assert(SAME(IndexTable, next, CostEdge_Next) && SAME(IndexTable, back_edge, CostEdge_Back), "IndexTable");

CostCentreStack *sp_extend_stack(CostCentreStack *stack, CostCentre *centre);

/* Compiled code records a closure's uses only in an era above zero, which is for -hb. */
unsigned int era;

#define BUILTIN(name, label, module) \
  CC_DECLARE(CC_##name, label, module, "<built-in>", CC_NOT_CAF, ) \
  CCS_DECLARE(CCS_##name, CC_##name, )

BUILTIN(MAIN, "MAIN", "MAIN")
BUILTIN(SYSTEM, "SYSTEM", "SYSTEM")
BUILTIN(GC, "GC", "GC")
BUILTIN(OVERHEAD, "OVERHEAD_of", "PROFILING")
BUILTIN(DONT_CARE, "DONT_CARE", "MAIN")
BUILTIN(PINNED, "PINNED", "SYSTEM")
BUILTIN(IDLE, "IDLE", "IDLE")

CostCentreStack *const sp_builtin_stacks[] = {CCS_MAIN, CCS_SYSTEM, CCS_GC, CCS_OVERHEAD, CCS_DONT_CARE, CCS_PINNED, CCS_IDLE};

/* Modules register before Go has started. Until it has, the stacks of CAFs are linked
 * through their parent field. */
CostCentre *CC_LIST;
CostCentreStack *sp_static_stacks;

static void register_centre(CostCentre *centre) {
  if (centre->ccID) return;
  pthread_mutex_lock(&sp_tables);
  centre->ccID = CC_LIST ? CC_LIST->ccID + 1 : 1;
  centre->link = CC_LIST;
  CC_LIST = centre;
  pthread_mutex_unlock(&sp_tables);
}

void registerCcList(CostCentre **centres) {
  for (; *centres; centres++) register_centre(*centres);
}

void registerCcsList(CostCentreStack **stacks) {
  for (; *stacks; stacks++) {
    if ((*stacks)->ccsID) continue;
    (*stacks)->ccsID = -1;
    (*stacks)->prevStack = sp_static_stacks;
    sp_static_stacks = *stacks;
  }
}

CostCentre *mkCostCentre(char *label, char *module, char *source) {
  CostCentre *centre = sp_malloc(sizeof *centre);
  *centre = (CostCentre){.label = label, .module = module, .srcloc = source};
  register_centre(centre);
  return centre;
}

void sp_register_builtins(void) {
  for (size_t i = 0; i < sizeof sp_builtin_stacks / sizeof *sp_builtin_stacks; i++) register_centre(sp_builtin_stacks[i]->cc);
}

CostCentreStack *pushCostCentre(CostCentreStack *stack, CostCentre *centre) {
  if (stack->cc == centre) return stack;
  for (IndexTable *edge = __atomic_load_n(&stack->indexTable, __ATOMIC_ACQUIRE); edge; edge = edge->next)
    if (edge->cc == centre) return edge->ccs;
  return sp_extend_stack(stack, centre);
}

/* Pushes the cost centres that `top` has above its ancestor `bottom`. */
static CostCentreStack *push_above(CostCentreStack *onto, CostCentreStack *bottom, CostCentreStack *top) {
  return top == bottom ? onto : pushCostCentre(push_above(onto, bottom, top->prevStack), top->cc);
}

/* A function runs on its caller's stack, and on top of that whatever the stack that made
 * it does not share with the caller's. */
void enterFunCCS(StgRegTable *registers, CostCentreStack *maker) {
  CostCentreStack *caller = registers->rCCCS, *shared = maker->root;
  if (caller == maker || maker->cc->is_caf) return;
  if (caller->root == maker->root) {
    CostCentreStack *other = caller;
    for (shared = maker; shared != other;) {
      if (shared->depth > other->depth) {
        shared = shared->prevStack;
      } else {
        other = other->prevStack;
      }
    }
  }
  registers->rCCCS = push_above(caller, shared, maker);
}

#endif
