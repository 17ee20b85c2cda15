// Traces a wire, with a method that only reads it.
#pragma once
#include "agent.h"
#include <tweto/model_type.h>

namespace tweto::host {

// `name` is COMPONENT:PORT, or clock:NAME.
inline void tap_wire(Agent& agent, const Wire& wire, const std::string& name) {
    static uint64_t taps = 0;
    agent.link.send("wire", name);
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.set_sensitivity(&wire.value_changed_event());
    // Changes before the window are sent too, as they decide the values with which it opens.
    auto report = [&agent, &wire, number = taps++] {
        sc_core::sc_time now = sc_core::sc_time_stamp();
        if (now < agent.wishes.until) agent.link.send("change", number, now, wire.read());
    };
    sc_core::sc_spawn(report, ("tweto:trace:" + name).c_str(), &options);
}

} // namespace tweto::host
