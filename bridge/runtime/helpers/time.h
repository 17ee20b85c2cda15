// Bodies for sc_time's conversions and the global quantum.
#pragma once
#include "../frozen.h"

// C++ cannot take the address of a constructor.
namespace tweto::real {
using sc_core::sc_time;
void construct_time(sc_time*, double,
                    sc_core::sc_time_unit) asm("_ZN7sc_core7sc_timeC1EdNS_12sc_time_unitE");
void construct_time_in(sc_time*, double, sc_core::sc_time_unit, sc_core::sc_simcontext*) asm(
    "_ZN7sc_core7sc_timeC1EdNS_12sc_time_unitEPNS_13sc_simcontextE");
} // namespace tweto::real

namespace tweto {
namespace {

// Femtoseconds in SystemC 2, and yoctoseconds in SystemC 3.
constexpr int FINEST_UNIT = SC_VERSION_MAJOR == 2 ? 0 : -3;

void fix_resolution() {
    if (!frozen.resolution_was_fixed) frozen.time->time_resolution_fixed = true;
}

// Out of range, x86-64 converts to the lowest integer, and so does the kernel.
TWETO_INLINE std::uint64_t ticks(double count, sc_time_unit unit, double resolution) {
    static constexpr double base_units[] = {1, 1e3, 1e6, 1e9, 1e12, 1e15, 1e18, 1e21, 1e24};
    double scaled = count * (base_units[unit - FINEST_UNIT] / resolution);
    double rounded = scaled + 0.5;
    if (__builtin_expect(__builtin_fabs(rounded) < 0x1p63, 1))
        return static_cast<std::int64_t>(rounded);
    return std::uint64_t{1} << 63;
}

[[gnu::cold, gnu::noinline]] std::uint64_t ticks_at(double count, sc_time_unit unit,
                                                    double resolution) {
    return ticks(count, unit, resolution);
}

// A model that demotes the kernel's errors can change the resolution while running.
void construct_time(sc_time* time, double count, sc_time_unit unit) {
    double resolution = frozen.time->time_resolution;
    bool unchanged = __builtin_bit_cast(std::uint64_t, resolution) == frozen.resolution_bits;
    time->m_value = __builtin_expect(unchanged, 1) ? ticks(count, unit, frozen.resolution)
                                                   : ticks_at(count, unit, resolution);
    if (count != 0) fix_resolution();
}

void construct_time_in(sc_time* time, double count, sc_time_unit unit, sc_simcontext* context) {
    if (__builtin_expect(context == frozen.context, 1)) return construct_time(time, count, unit);
    time->m_value = ticks_at(count, unit, context->m_time_params->time_resolution);
    if (count != 0) context->m_time_params->time_resolution_fixed = true;
}

sc_time time_from_value(std::uint64_t value) {
    sc_time time;
    time.m_value = value;
    if (value != 0 && (SC_VERSION_MAJOR == 2 || ~value != 0)) fix_resolution();
    return time;
}

double to_seconds(const sc_time* time) {
    double count = time->to_double(), resolution = frozen.time->time_resolution;
    if (SC_VERSION_MAJOR == 2) return count * resolution * 1e-15;
    if (time->value() != 0) fix_resolution();
    return count * (resolution / 1e24);
}

const sc_time* time_stamp() { return &frozen.context->m_curr_time; }

tlm::tlm_global_quantum* global_quantum() { return frozen.quantum; }

sc_time local_quantum(tlm::tlm_global_quantum* global) {
    sc_time left;
    if (std::uint64_t quantum = global->get().value())
        left.m_value = quantum - time_stamp()->value() % quantum;
    return left;
}

} // namespace
} // namespace tweto
