#include "parts.h"
#include <cstdio>
#include <cstdlib>

void greet() { std::puts("hello"); }
