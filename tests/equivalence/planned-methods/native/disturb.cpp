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
    SC_HAS_PROCESS(Outsider);

    Outsider(sc_module_name, Design& design) : design(design) {
        SC_THREAD(loop);
        SC_THREAD(once);
        SC_METHOD(tick);
        sensitive << timer;
    }
    void loop() {
        for (;;) wait(17'011, SC_NS), disturb(design);
    }
    void once() { wait(50'001, SC_NS), disturb(design); }
    void tick() {
        if (sc_time_stamp() != SC_ZERO_TIME) disturb(design);
        timer.notify(19'013, SC_NS);
    }
    sc_event timer;
};

} // namespace

void add_native_processes(Design& design) { new Outsider("outsider", design); }
