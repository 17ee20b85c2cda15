// The observed receiver of a long call, and that of a late pointer, is a module. It dies, and an
// object of another class takes its address, with the same functions but not its constant fields.
#include "worker.h"
#include <cstdio>
#include <new>
#include <systemc>
using namespace sc_core;

struct Module : Worker, sc_module {
    explicit Module(sc_module_name name) : sc_module(name) {}
    unsigned next(unsigned value) override { return value * 5 + 1; }
};

struct Successor : Worker {
    unsigned next(unsigned value) override { return value * 9 + 7; }
};

SC_MODULE(Top) {
    Worker* worker;
    SC_CTOR(Top) : worker(new Module("module")) { SC_THREAD(run); }

    void run() {
        for (int phase = 0; phase < 2; ++phase) {
            worker->run();
            unsigned value = worker->state;
            for (int round = 0; round < (phase ? 3 : 20000); ++round)
                value = same(worker)->twice(value);
            std::printf("%08x\n", value);
            wait(1, SC_NS);
            worker = replace(worker, [](void* place) -> Worker* { return new (place) Successor; });
        }
    }
};

int sc_main(int, char**) {
    Top top("top");
    sc_start();
    return 0;
}
