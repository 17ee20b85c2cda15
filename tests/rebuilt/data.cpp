#include "parts.h"

const unsigned weights[2] = {3, 4};
unsigned first, second;
unsigned scratch[1 << 16];

// Each lands in another part of the program: its variables, its constants or its code.
const unsigned biases[4] = {1 << 8, 1 << 12, 1 << 15, 1 << 17};
#pragma clang diagnostic ignored "-Warray-bounds-pointer-arithmetic"
unsigned* const biased[4] = {scratch - (1 << 8), scratch - (1 << 12), scratch - (1 << 15),
                             scratch - (1 << 17)};
