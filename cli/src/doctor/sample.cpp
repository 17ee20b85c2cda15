// The simulation that `tweto doctor` runs: one call through a port, and one wait.
#include <cstdio>
#include <systemc>
using namespace sc_core;

struct Adding : virtual sc_interface {
    virtual void add(unsigned value) = 0;
};

struct Total : sc_module, Adding {
    unsigned sum = 0;
    explicit Total(sc_module_name) {}
    void add(unsigned value) override { sum += value; }
};

struct Counter : sc_module {
    sc_port<Adding> out{"out"};
    SC_CTOR(Counter) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1; i <= 100; ++i) {
            out->add(i);
            wait(10, SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    Counter counter("counter");
    Total total("total");
    counter.out(total);
    sc_start();
    std::printf("%u at %s\n%s\n", total.sum, sc_time_stamp().to_string().c_str(), sc_release());
    return 0;
}
