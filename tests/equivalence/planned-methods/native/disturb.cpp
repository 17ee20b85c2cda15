#include "../design.h"
using namespace sc_core;

// Changes the state of a method, or the listeners of an event.
void disturb(Design& design) {
    sc_process_handle& cell = design.cells[design.roll(CELLS)];
    const sc_event& change = design.wires[design.roll(CELLS)].value_changed_event();
    if (cell == sc_get_current_process_handle()) return;
    for (sc_process_handle& other : design.cells) {
        if (other.terminated()) continue;
        other.enable();
        other.resume();
        other.sync_reset_off();
    }
    if (cell.terminated()) return;
    sc_spawn_options options;
    options.spawn_method();
    options.dont_initialize();
    options.set_sensitivity(&change);
    switch (design.roll(40)) {
    case 0:
        if (sc_get_current_process_handle().valid()) cell.kill();
        return;
    case 1:
        sc_spawn(
            [&design, runs = 0]() mutable {
                design.note(100);
                if (++runs == 3) sc_get_current_process_handle().kill();
            },
            nullptr, &options);
        return;
    case 2:
        sc_spawn([&design, &change] { wait(change), design.note(101); });
        return;
    case 3 ... 9:
        return cell.suspend();
    case 10 ... 13:
        return cell.sync_reset_on();
    default:
        return cell.disable();
    }
}

void wait_and_disturb(Design& design) {
    wait(2'003, SC_NS);
    disturb(design);
}

bool is_work_pending() { return sc_pending_activity_at_current_time(); }

namespace {

struct Outsider : sc_module {
    Design& design;
    sc_event timers[2];
    sc_signal<bool> always{"always", true};
    sc_vector<sc_event> starts{"start", 16};
    std::vector<sc_process_handle> kept;
    SC_HAS_PROCESS(Outsider);

    Outsider(sc_module_name, Design& design) : design(design) {
        SC_THREAD(loop);
        SC_METHOD(tick);
        sensitive << timers[0];
        SC_METHOD(tick_in_reset);
        sensitive << timers[1];
        reset_signal_is(always, true);
        // Threads that start late, and then end or wait.
        for (std::size_t i = 0; i < starts.size(); ++i) {
            sc_spawn_options options;
            options.dont_initialize();
            options.set_sensitivity(&starts[i]);
            auto body = [&design, i] {
                design.cells[i].disable();
                if (i % 2) sc_core::wait();
            };
            kept.push_back(sc_spawn(body, nullptr, &options));
            starts[i].notify(43'003.0 * (i + 1), SC_NS);
        }
    }
    void loop() {
        for (;;) wait(17'011, SC_NS), disturb(design);
    }
    void tick() { act(timers[0], 19'013); }
    void tick_in_reset() { act(timers[1], 23'017); }
    void act(sc_event& timer, double period) {
        if (sc_time_stamp() != SC_ZERO_TIME) disturb(design);
        timer.notify(period, SC_NS);
    }
};

} // namespace

void add_native_processes(Design& design) { new Outsider("outsider", design); }
