// Clocked stages written for synthesis, with sc_uint ranges, concatenations and a reset. Every
// signal is traced, as while debugging, and few change in any cycle. The checksum covers the VCD
// file.
#include <systemc>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <unistd.h>
using namespace sc_core;
using sc_dt::sc_uint;

struct Stage : sc_module {
    sc_in<bool> clock, reset;
    sc_in<sc_uint<32>> in;
    sc_out<sc_uint<32>> out;
    sc_signal<sc_uint<8>> status{"status"};
    sc_uint<32> state;
    sc_uint<6> count;
    SC_CTOR(Stage) {
        SC_CTHREAD(run, clock.pos());
        reset_signal_is(reset, true);
    }
    void run() {
        state = 1, count = 0;
        for (;;) {
            wait();
            sc_uint<32> word = in.read();
            state.range(15, 0) = state.range(15, 0) * 5 + word.range(23, 8) + count;
            state.range(31, 16) = (state.range(7, 0), state.range(31, 24)) ^ word.range(15, 0);
            state[3] = state.xor_reduce();
            if (++count == 0) out.write(state), status.write(state.range(11, 4));
        }
    }
};

int sc_main(int argc, char* argv[]) {
    constexpr int STAGES = 32;
    const std::string path =
        std::filesystem::temp_directory_path() / ("traced-datapath-" + std::to_string(getpid()));
    sc_clock clock("clock", 10, SC_NS);
    sc_signal<bool> reset("reset", true);
    sc_vector<Stage> stages("stage", STAGES);
    sc_vector<sc_signal<sc_uint<32>>> wires("wire", STAGES);
    sc_report_handler::set_actions(SC_INFO, SC_DO_NOTHING); // It would print the path.
    sc_trace_file* trace = sc_create_vcd_trace_file(path.c_str());
    trace->set_time_unit(1, SC_PS);
    for (int i = 0; i < STAGES; ++i) {
        stages[i].clock(clock), stages[i].reset(reset);
        stages[i].in(wires[i]), stages[i].out(wires[(i + 1) % STAGES]);
        sc_trace(trace, wires[i], wires[i].name());
        sc_trace(trace, stages[i].status, stages[i].status.name());
    }
    sc_start(25, SC_NS);
    reset.write(false);
    sc_start(sc_time(10, SC_NS) * long(1.5e5 * (argc > 1 ? std::atof(argv[1]) : 1)));
    sc_close_vcd_trace_file(trace);

    // The header starts with the dates of this run and of the kernel's build, which are left out.
    std::ifstream file(path + ".vcd");
    std::string line;
    while (std::getline(file, line) && line != "$timescale") {
    }
    unsigned sum = 0;
    while (std::getline(file, line))
        for (char c : line) sum = sum * 31 + c;
    std::filesystem::remove(path + ".vcd");
    std::printf("checksum %08x end %s\n", sum, sc_time_stamp().to_string().c_str());
    return 0;
}
