// Remembers that the running thread has the simulation to itself.
//
// The value is a time before which nothing else is due, or zero. Specialised code reads and writes
// a variable of its own in place of both names below, and the optimiser clears it before control
// reaches any other code. So while it is set, only inlined code can have changed the kernel.
//
// Run natively, where nothing would clear it, the same source always reads zero.
#pragma once
#include "layout.h"

namespace tweto {
namespace {

[[gnu::used]] Ticks wait_horizon_as_read, wait_horizon_as_written;

// The lowest bit says that each wait reorders the timeline.
constexpr Ticks REORDERS = 1;

TWETO_INLINE Ticks wait_horizon() { return wait_horizon_as_read; }

TWETO_INLINE void set_wait_horizon(Ticks until) { wait_horizon_as_written = until; }

} // namespace
} // namespace tweto
