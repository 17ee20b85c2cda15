// Eight instances of a Verilated model in a ring, on one clock.
#include "Vmodel.h"
#include <cstdio>
#include <systemc>
using namespace sc_core;

int sc_main(int, char*[]) {
    sc_clock clock("clock", 10, SC_NS);
    sc_vector<sc_signal<uint32_t>> wires("wire", 8);
    sc_vector<Vmodel> models("model", 8);
    for (int i = 0; i < 8; ++i) {
        models[i].clk(clock);
        models[i].a(wires[i]);
        models[i].y(wires[(i + 1) % 8]);
    }
    sc_start(10, SC_US);
    std::printf("wire %08x\n", wires[0].read());
    return 0;
}
