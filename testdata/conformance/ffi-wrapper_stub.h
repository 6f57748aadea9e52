#include <HsFFI.h>
#if defined(__cplusplus)
extern "C" {
#endif
extern HsInt32 zdmainzdMainzdMainzumkCmp(StgStablePtr the_stableptr, HsPtr a1, HsPtr a2);
extern HsInt zdmainzdMainzdMainzumkI(StgStablePtr the_stableptr, HsInt a1);
extern HsFloat zdmainzdMainzdMainzumkWide(StgStablePtr the_stableptr, HsInt8 a1, HsDouble a2, HsWord8 a3, HsFloat a4, HsInt16 a5, HsDouble a6, HsWord16 a7, HsFloat a8, HsInt32 a9, HsDouble a10, HsWord32 a11, void* original_return_addr, HsDouble a12, HsInt64 a13, HsDouble a14, HsWord64 a15, HsFloat a16, HsChar a17, HsDouble a18, HsBool a19, HsFloat a20, HsPtr a21);
#if defined(__cplusplus)
}
#endif

