// A body for rand and random that takes no lock, while the program has one host thread. The lock is
// most of their cost. They are random_r on a state of the C library's own, which has no symbol.
#pragma once
#include "../frozen.h"
#include "../segments.h"
#include <cstdlib>

// From glibc 2.32. Only this thread could make it false.
extern "C" [[gnu::weak]] char __libc_single_threaded;

namespace tweto {
namespace {

[[gnu::used]] random_data* generator;

// The right variable is the one that follows a change of table. Changing back restores all of it.
void find_generator() {
    if (generator || !&__libc_single_threaded || !__libc_single_threaded || !is_in_libc(&rand) ||
        !is_in_libc(&random) || !is_in_libc(&random_r) || !is_in_libc(&initstate) ||
        !is_in_libc(&setstate))
        return;
    std::int32_t table[2];
    char* before = initstate(1, reinterpret_cast<char*>(table), sizeof table);
    generator = find_variable<random_data>(reinterpret_cast<void*>(&random),
                                           [&](random_data* it) { return it->state == table + 1; });
    setstate(before);
}

template <class Number> Number next_random() {
    if (TWETO_RARELY(!__libc_single_threaded)) return random();
    std::int32_t number;
    random_r(generator, &number);
    return number;
}

} // namespace
} // namespace tweto
