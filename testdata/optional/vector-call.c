#include <emmintrin.h>

__m128d pair(double first) { return _mm_set_pd(first + 1, first); }
