// A method that runs from a wake list resets a thread, which then runs inside that method. The
// thread's loop gives Tweto many chances to withdraw its code at that moment.
#include <cstdio>
#include <systemc>
using namespace sc_core;

struct Counter : sc_module {
    sc_in<bool> clock{"clock"};
    unsigned count = 0;
    SC_CTOR(Counter) {
        SC_METHOD(step);
        sensitive << clock.pos();
    }
    void step() { ++count; }
};

unsigned sum;
void (*volatile add)(unsigned) = [](unsigned number) { sum = sum * 3 + number; };

struct Resetter : sc_module {
    sc_in<bool> clock{"clock"};
    sc_process_handle victim;
    unsigned edges = 0;

    SC_CTOR(Resetter) {
        SC_THREAD(run);
        victim = sc_get_last_created_process_handle();
        SC_METHOD(step);
        sensitive << clock.pos();
    }

    void step() {
        if (++edges % 16 == 0) victim.reset();
    }

    void run() {
        for (unsigned number = 0; edges > 0 && number < 200; ++number) add(number + edges);
        wait(1, SC_SEC);
    }
};

int sc_main(int, char*[]) {
    sc_clock clock("clock", 10, SC_NS);
    sc_vector<Counter> counters("counters", 64);
    for (Counter& counter : counters) counter.clock(clock);
    Resetter resetter("resetter");
    resetter.clock(clock);
    sc_start(10, SC_US);
    std::printf("%u %u %u\n", sum, counters[0].count, counters[63].count);
    return 0;
}
