// sc_start, with Tweto's cycle in place of the kernel's once the plugin has asked for that.
//
// The kernel keeps the end of a slice in a local variable, and in a static kernel nothing between
// sc_start and its loop can be hooked. So this function is where Tweto takes over.
#pragma once
#include "cycle.h"
#include "transfer.h"

namespace tweto {
namespace {

std::uint64_t started_contexts;

// Tweto's fibers live as long as the elaboration that they were made for.
bool is_adopted(sc_simcontext& candidate) {
    return main_fiber && candidate.m_cor == main_fiber && !attendant.is_lent;
}

bool has_listeners(const sc_event& event) {
    return !event.m_methods_static.empty() || !event.m_methods_dynamic.empty() ||
           !event.m_threads_static.empty() || !event.m_threads_dynamic.empty();
}

// Looks from `slot` down, and only at entries before the deadline, which the slice removes anyway.
bool has_due_entry(std::size_t slot, Ticks deadline) {
    if (slot > std::size_t(parts.timeline->m_heap_size)) return false;
    const Timed* entry = slots(*parts.timeline)[slot];
    if (entry->time >= deadline) return false;
    return (entry->event && now() < entry->time &&
            (context().m_delta_count != 0 || has_listeners(*entry->event))) ||
           has_due_entry(2 * slot, deadline) || has_due_entry(2 * slot + 1, deadline);
}

// The kernel warns of a slice in which no process runs and no time passes, and its warning names
// its own source line. It excuses its first call if no delta cycle has run, so the slice must not
// end in that state.
bool makes_progress(Ticks deadline, bool runs_to_time) {
    if (runs_to_time && context().m_delta_count != 0) return true;
    if (!parts.runnable->is_empty() || has_updates() || !delta_events().is_empty()) return true;
    return !is_time_suspended() && has_due_entry(1, deadline);
}

// Returns false if the call is left to the kernel: an error, one delta cycle, or an empty slice.
// No `duration` means the rest of time.
bool run_slice(const sc_time* duration, bool runs_to_time) {
    sc_simcontext& kernel = *sc_get_curr_simcontext();
    const Ticks began = kernel.m_curr_time.value(), length = duration ? duration->value() : ~began;
    sc_status status = kernel.get_status();
    started_contexts += !kernel.m_ready_to_simulate && kernel.sim_status() == SC_SIM_OK;
    simulating_thread.store(pthread_self(), std::memory_order_relaxed);
    if (is_adopted(kernel)) attend_if_wanted();
    if (kernel.sim_status() != SC_SIM_OK || (status != SC_ELABORATION && status != SC_PAUSED) ||
        length == 0 || length > ~began)
        return false;
    // The first time, this ends elaboration and starts the plugin.
    kernel.initialize(true);
    if (kernel.sim_status() != SC_SIM_OK) return true;
    const Ticks deadline = began + length;
    if (!is_adopted(kernel) || !makes_progress(deadline, runs_to_time)) return false;
    drop_wake_lists();
    enter_cycle(deadline);
    if (runs_to_time && kernel.sim_status() == SC_SIM_OK && !kernel.m_paused && now() < deadline)
        kernel.do_timestep(time_of(deadline));
    return true;
}

} // namespace
} // namespace tweto
