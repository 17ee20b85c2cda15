// Takes specialised code out of use. It stays loaded, since threads may be suspended in it.
#pragma once
#include "cycle.h"

namespace tweto {
namespace {

void make_methods_native() {
    sort_nodes();
    // The kernel's table of processes starts with its list of methods.
    Process* method = *reinterpret_cast<Process**>(context().m_process_table);
    for (; method; method = method->m_exist_p) {
        if (!is_specialised(semantics_of(method).function)) continue;
        const Node* node = node_of(method);
        if (!node && !method->m_free_host) continue;
        const Address native = method->m_free_host ? spawning.virtual_entry : node->native;
        std::memcpy(&method->m_semantics_method_p, &native, sizeof native);
    }
}

// Returns the wake lists' old state. Its memory stays, since a thread may be running from within a
// method that is on the agenda.
Fanout withdraw_code() {
    drop_wake_lists();
    if (main_fiber) make_methods_native();
    const Fanout old = std::exchange(fanout, {});
    fanout.epoch = old.epoch;
    fanout.served = fanout.served_before = old.served;
    phases = {};
    attendant.has_new_cycle = true;
    return old;
}

} // namespace
} // namespace tweto
