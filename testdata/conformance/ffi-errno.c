#include <errno.h>
void set_errno(int code) { errno = code; }
int get_errno(void) { return errno; }
