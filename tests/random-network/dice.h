// Random choices that depend on the seed alone.
#pragma once

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>

#include <cstdint>
#include <iterator>

using namespace sc_core;

inline sc_time nanoseconds(unsigned count) { return sc_time(count, SC_NS); }

class Dice {
public:
    explicit Dice(std::uint64_t seed) : state(seed) {}

    unsigned below(std::size_t limit) {
        state = (state ^ state >> 29) * 0x9e3779b97f4a7c15 + 0x632be59bd9b4e019;
        return (state >> 32) % limit;
    }
    unsigned between(unsigned low, unsigned high) { return low + below(high - low + 1); }
    bool one_in(unsigned count) { return below(count) == 0; }
    Dice fork() { return Dice(below(1u << 31)); }

    template <class Items> auto& pick(Items& items) { return items[below(std::size(items))]; }

    // One of a few short times, so that ties are common.
    sc_time delay() {
        static constexpr unsigned choices[] = {1, 1, 2, 2, 3, 4, 5, 10};
        return nanoseconds(pick(choices));
    }

private:
    std::uint64_t state;
};
