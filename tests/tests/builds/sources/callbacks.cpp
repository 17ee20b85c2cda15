// Shows the order of the last callbacks, in each way that a simulation can start or fail to.
#include <cstdio>
#include <memory>
#include <string>
#include <systemc>
using namespace sc_core;

std::string way;

struct Part : sc_module {
    std::unique_ptr<Part> late;
    int step = 0;
    SC_CTOR(Part) { SC_THREAD(run); }

    // This module comes after the kernel's own hidden one.
    void before_end_of_elaboration() override {
        if (!get_parent_object()) late = std::make_unique<Part>("late");
    }

    void end_of_elaboration() override {
        if (way == "stop-in-elaboration") sc_stop();
    }

    void start_of_simulation() override {
        std::printf("%s starts\n", name());
        step = 7;
        if (way == "stop-at-start") sc_stop();
        if (way == "throw-at-start") throw 1;
    }

    void run() {
        wait(late ? 1 : 2, SC_NS);
        std::printf("%s adds %d\n", name(), step);
    }
};

int sc_main(int, char* arguments[]) {
    way = arguments[1];
    Part top("top");
    if (way == "delta-first") sc_start(SC_ZERO_TIME);
    if (way == "initialize") sc_get_curr_simcontext()->initialize(true);
    sc_start();
    return 0;
}
