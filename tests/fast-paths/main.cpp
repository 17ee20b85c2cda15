// Small designs that each stay on some of the scheduler's fast paths. The argument names one.
#include <cstdio>
#include <string>
#include <systemc>
using namespace sc_core;

constexpr int NANOSECONDS = 10000;

// Has the simulation to itself.
struct Alone : sc_module {
    unsigned sum = 0;
    SC_CTOR(Alone) { SC_THREAD(run); }
    void run() {
        for (;;) ++sum, wait(1, SC_NS);
    }
};

// The same, with a vector that goes into a VCD file.
struct Traced : sc_module {
    sc_dt::sc_bv<40> bits = 1;
    SC_CTOR(Traced) {
        sc_trace(sc_create_vcd_trace_file("traced"), bits, "bits");
        SC_THREAD(run);
    }
    void run() {
        for (;;) bits = sc_dt::sc_bv<40>(bits.range(30, 0).to_uint() * 5), wait(1, SC_NS);
    }
};

// Uses each kind of wait, trigger and notification every few nanoseconds.
struct Relay : sc_module {
    sc_event at_once, after_delta, after_time, tick;
    unsigned sum = 0;
    SC_CTOR(Relay) {
        SC_THREAD(lead);
        SC_THREAD(follow);
        SC_THREAD(count);
        sensitive << tick;
        SC_METHOD(rearm);
    }
    void lead() {
        for (;;) {
            wait(1, SC_NS);
            at_once.notify();
            wait(after_delta);
            after_time.notify(1, SC_NS);
            wait(after_time);
            tick.notify(SC_ZERO_TIME);
        }
    }
    void follow() {
        for (;;) wait(at_once), after_delta.notify(SC_ZERO_TIME);
    }
    void count() {
        for (;;) wait(), wait(2);
    }
    void rearm() { ++sum % 2 ? next_trigger(tick) : next_trigger(1, SC_NS); }
};

struct Stage : sc_module {
    sc_in<bool> clock{"clock"};
    sc_signal<unsigned> count{"count"};
    SC_CTOR(Stage) {
        SC_METHOD(step);
        sensitive << clock.pos();
    }
    void step() { count = count + 1; }
};

// Many instances of one short method, and each kind of signal.
struct Clocked : sc_module {
    sc_clock clock{"clock", 1, SC_NS};
    sc_vector<Stage> stages{"stage", 32};
    sc_signal<bool> bit{"bit"};
    sc_signal<sc_dt::sc_logic> level{"level"};
    SC_CTOR(Clocked) {
        for (Stage& stage : stages) stage.clock(clock);
        SC_METHOD(toggle);
        sensitive << clock.posedge_event();
    }
    void toggle() { bit = !bit, level = sc_dt::sc_logic(bit.read()); }
};

// The test counts calls from here on.
extern "C" [[gnu::noinline]] void start_counting() { asm volatile(""); }

template <class Design> void simulate() {
    Design design("design");
    sc_start(1, SC_NS);
    start_counting();
    sc_start(NANOSECONDS, SC_NS);
}

int sc_main(int, char* arguments[]) {
    const std::string design = arguments[1];
    if (design == "alone") simulate<Alone>();
    if (design == "traced") simulate<Traced>();
    if (design == "relay") simulate<Relay>();
    if (design == "clocked") simulate<Clocked>();
    std::printf("%s, %llu deltas\n", sc_time_stamp().to_string().c_str(), sc_delta_count());
    return 0;
}
