/* Calls Haskell in a library that it is linked with. */
#include "HsFFI.h"
#include <stdio.h>

int sum_in_threads(int n);

int main(int argc, char **argv) {
  hs_init(&argc, &argv);
  printf("%d\n", sum_in_threads(10));
  hs_exit();
  return 0;
}
