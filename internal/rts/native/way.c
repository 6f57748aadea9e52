/* The only difference between the two ways. Compiled once for each. */
const int sp_threaded = SPINDLE_THREADED;
