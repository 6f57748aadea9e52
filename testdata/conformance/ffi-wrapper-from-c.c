#include <stdint.h>
#include <stdio.h>

typedef int64_t I;
typedef double D;
typedef float Late(D, D, D, D, D, D, D, D, float, D, int8_t, uint16_t, int32_t, I, void *, uint8_t,
                   float, int16_t, D, I);
extern Late exported_late;

#define SAY(...) (printf(__VA_ARGS__), fflush(stdout))

static void call_late(Late *f) {
  SAY("%g\n", f(1, 2, 3, 4, 5, 6, 7, 8, 9.5f, 10, -11, 60012, -13, INT64_MIN, (void *)15, 216, 17.25f, -18, 19, 20));
}

void call_all(void **f, long seed) {
  register long rbx __asm__("rbx") = seed + 1, r12 __asm__("r12") = seed + 2, r13 __asm__("r13") = seed + 3,
                r14 __asm__("r14") = seed + 4, r15 __asm__("r15") = seed + 5;
  __asm__ volatile("" : "+r"(rbx), "+r"(r12), "+r"(r13), "+r"(r14), "+r"(r15));

  SAY("%ld\n", ((I (*)(I, I, I, I, I))f[0])(1, 2, 3, 4, 5));
  SAY("%ld\n", ((I (*)(I, I, I, I, I, I))f[1])(1, 2, 3, 4, 5, 6));
  SAY("%ld\n", ((I (*)(I, I, I, I, I, I, I))f[2])(1, 2, 3, 4, 5, 6, 7));
  SAY("%g\n", ((D (*)(D, D, D, D, D, D, D, D))f[3])(1, 2, 3, 4, 5, 6, 7, 8.5));
  SAY("%g\n", ((D (*)(D, D, D, D, D, D, D, D, D))f[4])(1, 2, 3, 4, 5, 6, 7, 8, 9.5));
  call_late((Late *)f[5]);
  call_late(exported_late);
  SAY("%d\n", ((int8_t (*)(void))f[6])());
  SAY("%d\n", ((uint16_t (*)(void))f[7])());
  SAY("%p\n", ((void *(*)(void))f[8])());
  ((void (*)(void))f[9])();
  SAY("%g\n", ((float (*)(float))f[10])(1.5f));

  __asm__ volatile("" : "+r"(rbx), "+r"(r12), "+r"(r13), "+r"(r14), "+r"(r15));
  SAY("%ld %ld %ld %ld %ld\n", rbx, r12, r13, r14, r15);
}
