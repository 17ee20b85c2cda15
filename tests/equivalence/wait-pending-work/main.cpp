// A timed wait lets pending signal updates and notifications run first, and afterwards
// event() and triggered() describe the new time step.
#include <iostream>
#include <systemc>
using namespace sc_core;

struct Top : sc_module {
    sc_signal<unsigned> line{"line"};
    sc_event poke, never;
    unsigned digest = 0;
    SC_CTOR(Top) {
        SC_THREAD(run);
        SC_METHOD(observe);
        sensitive << line << poke;
        dont_initialize();
    }
    void note(unsigned value) { digest = digest * 31 + value; }
    void observe() {
        note(line.read() + sc_time_stamp().value() + sc_delta_count_at_current_time());
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            if (i % 11 == 0) line.write(i);
            if (i % 13 == 0) poke.notify(SC_ZERO_TIME);
            if (i % 17 == 0) poke.notify();
            if (i % 19 == 0) poke.notify(10, SC_NS);
            if (i % 23 == 0) wait(sc_time(3, SC_NS), never);
            if (i % 29 == 0) wait(SC_ZERO_TIME);
            wait(10, SC_NS);
            note(line.event() + 2 * poke.triggered() + 4 * sc_delta_count_at_current_time());
            if (i % 50000 == 0)
                std::cout << digest << ' ' << sc_time_stamp() << ' ' << sc_delta_count() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start();
    return 0;
}
