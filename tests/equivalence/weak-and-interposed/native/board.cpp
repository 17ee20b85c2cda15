// The definitions that win although they have no bitcode.
#include "../filter.h"

unsigned board_offset(unsigned x) { return x + 1000; }
unsigned clip(unsigned x) { return x % 9973; }
