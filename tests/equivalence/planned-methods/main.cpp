// Methods that call no other code run by wake lists. Now and then, each kind of code changes what a
// wake list takes for granted, or looks at the queue that the agenda stands in for.
#include "design.h"
#include <cstdio>
#include <cstdlib>
using namespace sc_core;

struct Cell : sc_module {
    Design& design;
    const unsigned index;
    unsigned quiet_runs;
    sc_in<uint32_t> left{"left"}, right{"right"};
    sc_out<uint32_t> out{"out"};
    SC_HAS_PROCESS(Cell);

    // The first third are registers. The others read only earlier wires, so each cycle settles.
    Cell(sc_module_name, Design& design, unsigned index)
        : design(design), index(index), quiet_runs(design.roll(9'000)) {
        bool is_register = index < CELLS / 3;
        left(design.wires[design.roll(is_register ? CELLS : index)]);
        right(design.wires[design.roll(is_register ? CELLS : index)]);
        out(design.wires[index]);
        SC_METHOD(step);
        if (is_register)
            sensitive << design.clock.posedge_event();
        else
            sensitive << left << right;
        if (index % 3 == 0) sensitive << design.events[index / 3 % EVENTS];
        if (index % 7 == 1) async_reset_signal_is(design.reset, true);
        design.cells[index] = sc_get_current_process_handle();
    }

    void step() {
        design.note(index + CELLS * sc_delta_count());
        out.write((left.read() * 5 + right.read() + (design.order >> 60)) % 7);
        if (quiet_runs-- == 0) act();
    }

    void act() {
        quiet_runs = design.roll(9'000);
        sc_event& event = design.events[design.roll(EVENTS)];
        switch (design.roll(10)) {
        case 0:
            return disturb(design);
        case 1:
            return design.note(is_work_pending());
        case 2:
            if (index % 3 != 0) event.notify();
            return;
        case 3:
            return event.notify(SC_ZERO_TIME);
        case 4:
            return event.notify(3, SC_NS);
        case 5:
            return sc_core::next_trigger(design.events[0]);
        case 6:
            return sc_core::next_trigger(sc_time(95, SC_NS));
        case 7:
            return sc_pause();
        case 8:
            // The method starts again, and then the rest of its batch runs.
            return design.cells[index].reset();
        default:
            quiet_runs = 0;
            return design.note(sc_pending_activity_at_current_time());
        }
    }
};

struct Meddler : sc_prim_channel {
    Design& design;
    explicit Meddler(Design& design) : design(design) {}
    void poke() { request_update(); }
    void update() override { design.cells[design.roll(CELLS)].disable(); }
};

struct Bench : sc_module {
    Design& design;
    Meddler meddler{design};
    SC_HAS_PROCESS(Bench);

    Bench(sc_module_name, Design& design) : design(design) {
        SC_THREAD(follow_clock);
        sensitive << design.clock.posedge_event();
        SC_THREAD(follow_wires);
        SC_THREAD(ring);
        SC_THREAD(meddle);
    }

    void follow_clock() {
        for (;;) wait(), design.note(200);
    }

    void follow_wires() {
        for (unsigned i = 0;; ++i) {
            wait(design.wires[i / 500 % CELLS].value_changed_event());
            design.note(201);
        }
    }

    // An event that is timed as often as not loses its wake list each time.
    void ring() {
        for (;;) {
            wait(35, SC_NS);
            design.events[0].notify(design.roll(3), SC_NS);
            if (design.roll(8) == 0) design.events[1].notify();
        }
    }

    void meddle() {
        for (;;) {
            wait(3'001, SC_NS);
            disturb(design);
            wait(3'001, SC_NS);
            wait_and_disturb(design);
            wait(3'001, SC_NS);
            meddler.poke();
            wait(3'001, SC_NS);
            design.reset.write(true);
            wait(25, SC_NS);
            design.reset.write(false);
        }
    }
};

// The argument, if any, is another seed.
int sc_main(int argc, char* argv[]) {
    // Resuming a disabled method, and the like, are then defined.
    sc_allow_process_control_corners = true;
    Design design;
    if (argc > 1) design.dice = std::atoi(argv[1]);
    for (unsigned i = 0; i < CELLS; ++i) new Cell(sc_gen_unique_name("cell"), design, i);
    Bench bench("bench", design);
    add_native_processes(design);
    for (int slice = 0; slice < 150; ++slice) {
        sc_start(7'003, SC_NS);
        std::printf("%s, delta %llu: %016llx\n", sc_time_stamp().to_string().c_str(),
                    sc_delta_count(), static_cast<unsigned long long>(design.order));
        design.cells[design.roll(CELLS)].disable();
    }
    return 0;
}
