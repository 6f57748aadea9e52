/* Loads the library that it is given, and calls Haskell. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  if (!library) return puts(dlerror()), 1;
  ((void (*)(int *, char ***))dlsym(library, "hs_init"))(&argc, &argv);
  printf("%d\n", ((int (*)(int))dlsym(library, "sum_in_threads"))(100));
  ((void (*)(void))dlsym(library, "hs_exit"))();
  return 0;
}
