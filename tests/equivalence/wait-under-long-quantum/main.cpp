// A long quantum suggests that waits are rare, and here they are not.
#include "../wait-run-slices/main.cpp"
#include <tlm>

[[maybe_unused]] static const bool has_quantum =
    (tlm::tlm_global_quantum::instance().set(sc_core::sc_time(1, sc_core::SC_MS)), true);
