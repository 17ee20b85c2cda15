// What libfoo.so offers. g++ builds it, so it has no bitcode.
#pragma once
#include <tlm>

// It has one process, and spends as many rounds on a transaction as its data length says.
tlm::tlm_target_socket<>& make_foo(const char* name);

unsigned foo_stir(unsigned state, unsigned rounds);

// Work that no compiler shortens.
static inline unsigned stir(unsigned state, unsigned rounds) {
    while (rounds--) state = (state ^ state >> 7) * 2654435761u + rounds;
    return state;
}
