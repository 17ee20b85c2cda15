// The program has its own definitions of both, so neither of these ever runs.
#include "../filter.h"

__attribute__((noinline)) unsigned scale(unsigned x) { return x * 2; }
__attribute__((noinline)) unsigned clip(unsigned x) { return x & 0xff; }
