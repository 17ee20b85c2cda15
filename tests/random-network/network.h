// Everything that a seed builds. Nothing is ever destroyed: processes are still waiting at the end.
#pragma once

#include "actor.h"

#include <deque>

struct Channels;
struct Logic;

struct Network : sc_module {
    Network(sc_module_name, const Mix& mix, Dice& dice);

    // Any event that lasts as long as the network.
    const sc_event& event(Dice& dice);
    Actor& add_actor(Actor::Kind kind, Dice& dice);
    // Logs which events have just fired, and what the signals hold.
    void observe() const;
    void trace(sc_trace_file* file) const;

    const Mix mix;
    Journal journal;
    sc_event events[6];
    sc_event_or_list kept_any;
    sc_event_and_list kept_all;
    std::vector<sc_clock*> clocks;
    Channels* channels = nullptr;
    Logic* logic = nullptr;
    std::deque<Actor> actors;
    // A join must outlive its children, even if its thread is killed first.
    std::deque<sc_join> joins;
    bool is_in_process_control = false;
    // A plain variable for the trace, which changes in steps that update no signal.
    unsigned turns = 0;
};
