/* encodeFloat and its relatives. */
#include "spindle.h"

#include <limits.h>
#include <math.h>

static int clamp(I_ exponent) { return exponent > INT_MAX ? INT_MAX : exponent < INT_MIN ? INT_MIN : exponent; }

StgDouble __int_encodeDouble(I_ mantissa, I_ exponent) { return ldexp(mantissa, clamp(exponent)); }
StgDouble __word_encodeDouble(W_ mantissa, I_ exponent) { return ldexp(mantissa, clamp(exponent)); }
StgFloat __int_encodeFloat(I_ mantissa, I_ exponent) { return ldexpf(mantissa, clamp(exponent)); }
StgFloat __word_encodeFloat(W_ mantissa, I_ exponent) { return ldexpf(mantissa, clamp(exponent)); }
