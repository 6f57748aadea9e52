/* GHC's headers have inline functions that C compiled without optimisation calls instead. This
 * makes the headers define them. The build then weakens every symbol here, so that a library may
 * have its own copies, and so that what only these refer to need not exist. */
#define KEEP_INLINES
#include "Rts.h"
