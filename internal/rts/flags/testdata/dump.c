// Starts the stock runtime and writes the bytes of RtsFlags to standard output.
#include "Rts.h"
#include <unistd.h>

int main(int argc, char **argv) {
    hs_init_with_rtsopts(&argc, &argv);
    // Skips the runtime's shutdown, which would only write reports.
    _exit(write(1, &RtsFlags, sizeof RtsFlags) != sizeof RtsFlags);
}
