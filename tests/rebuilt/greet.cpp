#include "parts.h"
#include <cstdio>
#include <cstdlib>

void greet() { std::puts("hello"); }

// The call becomes direct, but is too rare to be specialised. So the code relies on nothing but the
// signature, which says that this cannot throw.
static void note(unsigned round) { first ^= round; }
void (*const audit)(unsigned) = note;
