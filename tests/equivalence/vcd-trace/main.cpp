// Traced members that the model writes but never reads reach memory before each wait,
// so the VCD file records every change.
#include <systemc>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <string>
#include <unistd.h>
using namespace sc_core;

struct Cpu : sc_module {
    sc_signal<bool> busy{"busy"};
    unsigned last = 0, gain = 3;
    double load = 0;
    sc_dt::sc_uint<4> phase;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123 || i == 190456) gain += 2;
            hash = hash * 31 + i * gain;
            last = hash;
            load = i * 0.125;
            phase = i / 40000;
            if (i % 40000 != 0) continue;
            busy = !busy;
            wait(10, SC_NS);
        }
        last = 0;
        wait(10, SC_NS);
    }
};

int sc_main(int, char*[]) {
    sc_report_handler::set_actions(SC_INFO, SC_DO_NOTHING); // The messages name the file.
    std::string stem = "trace_" + std::to_string(getpid()), path = stem + ".vcd";
    Cpu cpu("cpu");
    sc_trace_file* trace = sc_create_vcd_trace_file(stem.c_str());
    trace->set_time_unit(1, SC_NS);
    sc_trace(trace, cpu.busy, "busy");
    sc_trace(trace, cpu.last, "last");
    sc_trace(trace, cpu.gain, "gain");
    sc_trace(trace, cpu.load, "load");
    sc_trace(trace, cpu.phase, "phase");
    sc_start();
    sc_close_vcd_trace_file(trace);

    std::ifstream file(path);
    bool skipping = false;
    for (std::string line; std::getline(file, line);) {
        if (line == "$date" || line == "$version") skipping = true;
        if (!skipping && !line.empty()) std::cout << line << '\n';
        if (line == "$end") skipping = false;
    }
    return std::remove(path.c_str());
}
