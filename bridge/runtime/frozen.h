// What the helpers know of the kernel when elaboration has ended.
#pragma once
#include "kernel.h"
#include <cstring>
#include <systemc>
#include <tlm>

#define TWETO_INLINE [[gnu::always_inline]] inline
#define TWETO_RARELY(condition) __builtin_expect(!!(condition), 0)

namespace tweto {
namespace {

using namespace sc_core;

template <class T> Address address_of(T* pointer) { return reinterpret_cast<Address>(pointer); }

// For members that are not virtual.
template <class T, class Class> Address address_of(T Class::* member) {
    Address function;
    std::memcpy(&function, &member, sizeof function);
    return function;
}

// Written once, before the snapshot, which lists it as constant. A process only runs while its own
// context is the current one.
struct Frozen {
    sc_simcontext* context;
    sc_time_params* time;
    tlm::tlm_global_quantum* quantum;
    double resolution;
    std::uint64_t resolution_bits; // Apart, or the compiler would use the live value for both.
    std::uint64_t resolution_was_fixed;
    std::uint64_t extension_count; // The real count only grows.
};
[[gnu::used]] Frozen frozen;

void freeze() {
    frozen.context = sc_get_curr_simcontext();
    frozen.time = frozen.context->m_time_params;
    frozen.quantum = &tlm::tlm_global_quantum::instance();
    frozen.resolution = frozen.time->time_resolution;
    frozen.resolution_bits = __builtin_bit_cast(std::uint64_t, frozen.resolution);
    frozen.resolution_was_fixed = frozen.time->time_resolution_fixed;
    frozen.extension_count = tlm::max_num_extensions();
}

template <class Real, class Body>
Helper helper(Real real, Body body, Role role = Role::Equivalent) {
    return {address_of(real), address_of(body), role};
}

// Counts only the helpers whose function the program has.
template <std::size_t N> Helper listed(const Helper (&helpers)[N], std::size_t index) {
    for (const Helper& candidate : helpers)
        if (candidate.real != 0 && index-- == 0) return candidate;
    return {};
}

} // namespace
} // namespace tweto
