/* This is linked first, and text_end.S last. */
#include "asm.h"

FUNCTION(sp_text_start)
  ud2
END(sp_text_start)
