#pragma once

struct Pair {
    float weight;
    unsigned count;
};
struct Block {
    unsigned words[12];
};

unsigned checked(unsigned x);
unsigned interpret(const unsigned char* code, unsigned x);
double sum(const char* kinds, ...);
unsigned scratch(unsigned size, unsigned x);
unsigned at_least(unsigned x, unsigned floor);
bool is_odd(unsigned x);
const void* call_site();
unsigned mix(const Block& block);
Block rotate(Block block, Pair pair);
long double extended(long double x, unsigned i);
