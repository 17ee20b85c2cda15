#include "network.h"

#include "channels.h"
#include "logic.h"
#include "pipeline.h"

namespace {

// Declares the process of an actor that exists from the start.
struct Host : sc_module {
#if SC_VERSION_MAJOR < 3
    SC_HAS_PROCESS(Host);
#endif
    Host(sc_module_name, Network& network, Actor& actor, Dice& dice) : actor(actor) {
        if (actor.kind == Actor::Kind::cthread) {
            clock.emplace_back("clock")(*dice.pick(network.clocks));
            SC_CTHREAD(thread, dice.one_in(3) ? clock[0].neg() : clock[0].pos());
        } else if (actor.kind == Actor::Kind::thread) {
            SC_THREAD(thread);
        } else {
            SC_METHOD(method);
        }
        actor.handle = sc_get_current_process_handle();
        if (actor.is_pacemaker()) return;

        if (actor.kind != Actor::Kind::cthread) {
            for (unsigned count = dice.between(1, 3); count > 0; --count)
                sensitive << network.event(dice);
            if (dice.one_in(4)) dont_initialize();
        }
        if (network.mix.has(Action::drive_reset)) {
            if (dice.one_in(3)) reset_signal_is(dice.pick(network.channels->resets), true);
            if (dice.one_in(3)) async_reset_signal_is(dice.pick(network.channels->resets), true);
        }
    }

    void thread() { actor.run_thread(); }
    void method() { actor.run_method(); }

    Actor& actor;
    std::deque<sc_in<bool>> clock;
};

sc_clock* make_clock(const Mix& mix, Dice& dice) {
    static constexpr double duty_cycles[] = {0.5, 0.5, 0.25, 0.3, 0.77};
    sc_time period = nanoseconds(dice.between(2, 10) * (mix.is_sparse() ? 20 : 1));
    double duty_cycle = dice.pick(duty_cycles);
    sc_time start = dice.one_in(2) ? SC_ZERO_TIME : dice.delay() / 2;
    return new sc_clock(sc_gen_unique_name("clock"), period, duty_cycle, start, dice.one_in(2));
}

} // namespace

Network::Network(sc_module_name, const Mix& mix, Dice& dice) : mix(mix), journal(mix.ending) {
    while (clocks.size() < mix.clocks) clocks.push_back(make_clock(mix, dice));
    if (mix.has_channels) channels = new Channels("channels", journal, dice);
    if (mix.cells > 0) logic = new Logic("logic", journal, dice, mix.cells, clocks);
    for (unsigned count = mix.pipelines; count > 0; --count)
        new Pipeline(sc_gen_unique_name("pipeline"), journal, dice);
    for (int count = 0; count < 2; ++count) {
        kept_any |= event(dice);
        kept_all &= event(dice);
    }
    while (actors.size() < mix.actors) {
        auto kind = Actor::Kind(dice.below(clocks.empty() ? 2 : 3));
        Actor& actor = add_actor(actors.empty() ? Actor::Kind::thread : kind, dice);
        new Host(sc_gen_unique_name("actor"), *this, actor, dice);
    }
}

const sc_event& Network::event(Dice& dice) {
    if (channels && dice.one_in(3)) return channels->event(dice);
    if (logic && dice.one_in(8)) return dice.pick(logic->values).value_changed_event();
    if (!clocks.empty() && dice.one_in(6)) return dice.pick(clocks)->posedge_event();
    return dice.pick(events);
}

Actor& Network::add_actor(Actor::Kind kind, Dice& dice) {
    return actors.emplace_back(*this, actors.size(), kind, dice.fork());
}

void Network::observe() const {
    for (const sc_event& event : events)
        if (event.triggered()) Journal::note("triggered", &event - events);
    for (const sc_clock* clock : clocks)
        Journal::note(clock->event() ? "clock-edge" : "clock", clock->read());
    if (!channels) return;
    for (const Wire* wire : channels->wires) wire->observe();
}

void Network::trace(sc_trace_file* file) const {
    sc_trace(file, turns, "turns");
    sc_trace(file, events[0], "event");
    for (const sc_clock* clock : clocks) sc_trace(file, *clock, clock->name());
    if (logic)
        for (const auto& value : logic->values) sc_trace(file, value, value.name());
    if (channels)
        for (const Wire* wire : channels->wires) wire->trace(file);
}
