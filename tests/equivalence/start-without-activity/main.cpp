// The kernel warns of an sc_start in which nothing happens, except for the first. Slices with and
// without work alternate here, under both policies.
#include <iostream>
#include <systemc>
using namespace sc_core;

struct Top : sc_module {
    sc_event wanted, ignored;
    sc_signal<int> line{"line"};
    SC_CTOR(Top) {
        SC_METHOD(show);
        sensitive << wanted << line;
        dont_initialize();
    }
    void show() { std::cout << "woken " << line.read() << '\n'; }
};

void start(double nanoseconds, sc_starvation_policy policy) {
    sc_start(sc_time(nanoseconds, SC_NS), policy);
    std::cout << sc_time_stamp() << ", delta " << sc_delta_count() << ", pending "
              << sc_pending_activity() << '\n';
}

int sc_main(int, char*[]) {
    Top top("top");
    top.ignored.notify(5, SC_NS);
    for (sc_starvation_policy policy : {SC_EXIT_ON_STARVATION, SC_RUN_TO_TIME}) {
        start(10, policy);
        start(10, policy);
        start(0, policy);
        top.wanted.notify(10, SC_NS);
        start(10, policy);
        start(10, policy);
        top.wanted.notify(5, SC_NS);
        top.wanted.cancel();
        start(10, policy);
        top.line.write(top.line.read() + 1);
        start(10, policy);
        top.ignored.notify(SC_ZERO_TIME);
        start(10, policy);
        top.wanted.notify(15, SC_NS);
        start(10, policy);
        start(10, policy);
    }
    sc_start();
    try {
        sc_start(sc_max_time());
    } catch (const sc_report& overflow) {
        std::cout << overflow.what() << '\n';
    }
    return 0;
}
