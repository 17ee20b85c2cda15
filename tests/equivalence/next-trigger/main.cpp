// A dont_initialize method first runs on its event. next_trigger, also when called by a callee,
// replaces static sensitivity for one activation, and the last call wins.
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Sequencer : sc_module {
    sc_event kick, left, right, never;
    unsigned runs = 0, hash = 0, timeout = 3, idle_runs = 0;
    SC_CTOR(Sequencer) {
        SC_METHOD(step);
        sensitive << kick;
        dont_initialize();
        SC_METHOD(idle);
        sensitive << never;
        dont_initialize();
        SC_THREAD(drive);
    }
    void idle() { ++idle_runs; }
    void arm(unsigned phase) {
        if (phase == 0) next_trigger(left & right);
        if (phase == 1) next_trigger(sc_time(timeout, SC_NS), never);
        if (phase == 2) next_trigger(SC_ZERO_TIME);
        if (phase == 3) next_trigger();
    }
    void step() {
        hash = hash * 31 + sc_time_stamp().value() / 1000 + sc_delta_count();
        if (runs % 50000 == 0)
            std::cout << "run " << runs << ' ' << hash << " at " << sc_time_stamp() << " delta "
                      << sc_delta_count() << '\n';
        next_trigger(1, SC_SEC);
        arm(runs++ % 4);
    }
    void drive() {
        for (unsigned i = 1; i <= 50000; ++i) {
            wait(10, SC_NS);
            kick.notify();
            left.notify(1, SC_NS);
            right.notify(2, SC_NS);
            if (i == 25123) timeout = 5;
            if (i == 47456) never.notify(4, SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    Sequencer s("s");
    sc_start();
    std::cout << s.runs << " runs " << s.hash << " idle " << s.idle_runs << " at "
              << sc_time_stamp() << " delta " << sc_delta_count() << '\n';
    return 0;
}
