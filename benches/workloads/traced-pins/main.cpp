// Requesters and responders that shake hands over pins, all of which go into a VCD file. Threads
// wait for the clock or a reset, as a bus's bridges do. The checksum covers the file.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <systemc>
#include <unistd.h>
using namespace sc_core;
using namespace sc_dt;

struct Link : sc_module {
    sc_in<bool> clock{"clock"}, reset{"reset"};
    sc_signal<bool> valid{"valid"}, ready{"ready"};
    sc_signal<sc_bv<32>> address{"address"};
    sc_signal<sc_uint<24>> data{"data"};
    sc_signal<unsigned> served{"served"};
    unsigned seed = 0;

    SC_CTOR(Link) {
        SC_THREAD(request);
        SC_CTHREAD(respond, clock.pos());
    }

    void next_cycle() { wait(clock.posedge_event() | reset.posedge_event()); }

    void request() {
        for (;;) {
            seed = seed * 1664525 + 1013904223;
            for (unsigned idle = seed >> 27; idle != 0; --idle) next_cycle();
            address.write(seed & 0xfffc);
            valid.write(true);
            do next_cycle();
            while (!ready.read());
            seed += data.read();
            valid.write(false);
        }
    }

    void respond() {
        for (;; wait()) {
            const bool accepts = valid.read() && !ready.read();
            ready.write(accepts);
            if (!accepts) continue;
            data.write(address.read().to_uint() * 7);
            served.write(served.read() + 1);
        }
    }

    void trace(sc_trace_file* file) const override {
        auto all = [&](const auto&... signal) { (sc_trace(file, signal, signal.name()), ...); };
        all(valid, ready, address, data, served);
    }
};

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    const std::string path =
        std::filesystem::temp_directory_path() / ("traced-pins-" + std::to_string(getpid()));
    sc_clock clock("clock", 10, SC_NS);
    sc_signal<bool> reset("reset");
    sc_vector<Link> links("link", 16);
    sc_report_handler::set_actions(SC_INFO, SC_DO_NOTHING);
    sc_trace_file* file = sc_create_vcd_trace_file(path.c_str());
    unsigned seed = 0;
    for (Link& link : links) {
        link.seed = ++seed;
        link.clock(clock);
        link.reset(reset);
        link.trace(file);
    }
    sc_start(2'500'000 * scale, SC_NS);
    sc_close_vcd_trace_file(file);

    // The header starts with the dates of this run and of the kernel's build, which are left out.
    std::ifstream text(path + ".vcd");
    std::string line;
    while (std::getline(text, line) && line != "$timescale") {
    }
    std::size_t sum = 0;
    while (std::getline(text, line)) sum = sum * 31 + std::hash<std::string>()(line);
    std::filesystem::remove(path + ".vcd");
    std::printf("trace %016zx at %s\n", sum, sc_time_stamp().to_string().c_str());
    return 0;
}
