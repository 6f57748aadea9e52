#include "asm.h"

FUNCTION(sp_text_end)
  ud2
END(sp_text_end)
