// Calls the defaults from another file, so that the dynamic linker chooses them.
#include "../filter.h"

unsigned library_filter(unsigned x) { return clip(scale(x)) + 1; }
