// A clocked thread restarts on each edge while its synchronous reset is held and at once on its
// asynchronous reset. Its locals are destroyed each time, and wait(n) counts edges.
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Counter : sc_module {
    sc_in<bool> clock{"clock"}, reset{"reset"}, power{"power"};
    sc_out<unsigned> value{"value"};
    unsigned starts = 0, unwinds = 0, seed = 1;
    SC_CTOR(Counter) {
        SC_CTHREAD(run, clock.pos());
        reset_signal_is(reset, true);
        async_reset_signal_is(power, false);
    }
    void run() {
        struct Scope {
            unsigned& count;
            ~Scope() { ++count; }
        } scope{unwinds};
        ++starts;
        value = seed;
        wait();
        for (unsigned i = 1;; ++i) {
            value = value * 31 + i;
            if (i % 64 == 0)
                wait(3);
            else
                wait();
        }
    }
};

int sc_main(int, char*[]) {
    sc_clock clock("clock", 10, SC_NS);
    sc_signal<bool> reset("reset", false), power("power", true);
    sc_signal<unsigned> value("value");
    Counter counter("counter");
    counter.clock(clock);
    counter.reset(reset);
    counter.power(power);
    counter.value(value);
    auto run = [&](int ns) {
        sc_start(ns, SC_NS);
        std::cout << value << " starts " << counter.starts << " unwinds " << counter.unwinds
                  << " at " << sc_time_stamp() << " delta " << sc_delta_count() << '\n';
    };
    run(500003);
    reset = true;
    run(60);
    reset = false;
    run(450000);
    counter.seed = 99;
    power = false;
    run(1);
    power = true;
    run(50000);
    return 0;
}
