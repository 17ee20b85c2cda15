// Threads are spawned into the first code, which has no wake lists since no counter has run yet.
// They stay there, and keep disabling counters, while the second code serves those.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <cstdio>
#include <systemc>
using namespace sc_core;

struct Counter : sc_module {
    sc_in<bool> clock{"clock"};
    sc_process_handle method;
    unsigned count = 0;
    SC_CTOR(Counter) {
        SC_METHOD(step);
        sensitive << clock;
        dont_initialize();
        method = sc_get_last_created_process_handle();
    }
    void step() { ++count; }
};

struct Top : sc_module {
    static constexpr unsigned COUNTERS = 32, QUIET_ROUNDS = 12;
    sc_clock source{"source", 20, SC_NS};
    sc_signal<bool> clock{"clock"};
    unsigned rounds = 0;
    sc_vector<Counter> counters{"counters", COUNTERS};

    SC_CTOR(Top) {
        for (Counter& counter : counters) counter.clock(clock);
        SC_METHOD(step);
        sensitive << source;
    }

    void step() {
        if (rounds < QUIET_ROUNDS) sc_spawn([this, index = rounds] { meddle(index); });
        clock = rounds >= QUIET_ROUNDS && source;
        ++rounds;
    }

    // Every other thread ends soon, so that Tweto sees the whole life of some.
    void meddle(unsigned index) {
        const sc_time moment(index % 2 ? 20 : 1, SC_NS),
            pause(index % 2 ? 3001 + 200 * index : 1, SC_NS);
        for (unsigned turn = 0; turn < (index % 2 ? 20 : 2); ++turn) {
            wait(pause);
            counters[index].method.disable();
            wait(moment);
            counters[index].method.enable();
        }
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start(20, SC_US);
    for (Counter& counter : top.counters) std::printf("%u\n", counter.count);
    return 0;
}
