// A clock rate, as a model's parameter.
#pragma once
#include <systemc>

namespace tweto {
inline namespace v1 {

struct Frequency {
    double hertz = 1;
    sc_core::sc_time period() const { return {1 / hertz, sc_core::SC_SEC}; }
};

} // namespace v1
} // namespace tweto
