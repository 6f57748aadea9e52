#include <pthread.h>
#include "HsFFI.h"

static void *body(void *callback) {
  for (int i = 0; i < 3; i++) ((void (*)(void))callback)();
  hs_thread_done();
  return 0;
}

int call_from_new_thread(void (*callback)(void)) {
  pthread_t thread;
  int error = pthread_create(&thread, 0, body, (void *)callback);
  return error ? error : pthread_join(thread, 0);
}
