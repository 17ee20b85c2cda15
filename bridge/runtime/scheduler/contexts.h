// Lets a program that makes one simulation context after another have each accelerated.
//
// The runtime's variables describe one context. Before the next takes them, it is *retired*. The
// program can still go back to it: the kernel's own cycle then runs it, its methods are native
// again, and its threads, which may be suspended in specialised code, borrow the variables while
// they run.
#pragma once
#include "../protection.h"
#include "withdrawal.h"

namespace tweto {
namespace {

// Whether `next` is about to start, at a moment when no code of the context before it is running.
bool can_retire_for(const sc_simcontext& next) {
    if (next.m_ready_to_simulate || next.m_start_of_simulation_called || fiber_packages == 0 ||
        fiber_packages == MOST_CONTEXTS || attendant.is_lent || fanout.has_lost_a_node)
        return false;
    // Without a main fiber, that context has been destroyed.
    return !main_fiber || (&next != &context() && running_fiber == main_fiber &&
                           !context().m_in_simulator_control);
}

// The plugin must have finished with the context.
void retire_context() {
    const Fanout old = withdraw_code();
    // Its checks of watched words will hear of no more pages.
    announce_pages(nullptr, ~std::size_t{0});
    page_listener = nullptr;
    unmap_own(old.nodes, old.node_capacity);
    unmap_own(old.agenda, old.node_count + 1);
    unmap_own(old.lists, old.lists_size);
    spawning = {};
    attendant = {};
    running_fiber = main_fiber = nullptr;
}

} // namespace
} // namespace tweto
