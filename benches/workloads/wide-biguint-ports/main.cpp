// A clocked chain whose 256-bit sc_biguint ports are copied to and from words through range(),
// as a generated RTL wrapper does on every cycle.
#include <systemc>
#include <cstdio>
using namespace sc_core;
using Wide = sc_dt::sc_biguint<256>;
struct Stage : sc_module {
    sc_in<bool> clock;
    sc_in<Wide> in;
    sc_out<Wide> out;
    uint32_t state[8] = {1};
    SC_CTOR(Stage) {
        SC_METHOD(tick);
        sensitive << clock.pos();
        dont_initialize();
    }
    void tick() {
        Wide value = in.read();
        for (int i = 0; i < 8; i++)
            state[i] =
                state[i] * 5 + value.range(32 * i + 31, 32 * i).to_uint() + state[(i + 7) % 8];
        for (int i = 0; i < 8; i++) value.range(32 * i + 31, 32 * i) = state[i];
        out.write(value);
    }
};
int sc_main(int argc, char** argv) {
    sc_clock clock("clock", 10, SC_NS);
    sc_vector<Stage> stages("stage", 4);
    sc_vector<sc_signal<Wide>> wires("wire", 4);
    for (int i = 0; i < 4; i++) {
        stages[i].clock(clock);
        stages[i].in(wires[i]);
        stages[i].out(wires[(i + 1) % 4]);
    }
    sc_start(sc_time(10, SC_NS) * long(7e4 * (argc > 1 ? atof(argv[1]) : 1)));
    std::printf("checksum %08x end %s\n", stages[3].state[7], sc_time_stamp().to_string().c_str());
    return 0;
}
