// A ring of clocked stages in the style of RTL: sc_bv and sc_lv on the wires, with ranges, masks,
// shifts, reductions and concatenations between them.
#include <cstdio>
#include <cstdlib>
#include <systemc>
using namespace sc_core;
using namespace sc_dt;

struct Stage : sc_module {
    sc_in<bool> clock{"clock"};
    sc_in<sc_bv<72>> packet_in{"packet_in"};
    sc_in<sc_lv<16>> control_in{"control_in"};
    sc_out<sc_bv<72>> packet_out{"packet_out"};
    sc_out<sc_lv<16>> control_out{"control_out"};
    sc_uint<32> count;

    SC_CTOR(Stage) {
        SC_METHOD(tick);
        sensitive << clock.pos();
        dont_initialize();
    }

    void tick() {
        const sc_bv<72> packet = packet_in.read();
        const sc_lv<16> control = control_in.read();
        sc_bv<30> address = packet.range(61, 32);
        sc_uint<32> data = packet.range(31, 0).to_uint();
        sc_bv<8> tag = packet.range(71, 64);
        if (control[0] == SC_LOGIC_1) address = (address << 3) ^ (address >> 5) ^ sc_bv<30>(data);
        data = data * 69069 + control.range(15, 8).to_uint() + ++count;
        tag = (tag.range(6, 0), sc_bv<1>(int(address.xor_reduce())));

        sc_bv<72> next;
        next.range(71, 64) = tag;
        next.range(61, 32) = address;
        next.range(31, 0) = data;
        packet_out.write(next);
        sc_lv<16> flags = data.range(27, 12).to_uint();
        if (tag != 0) flags = flags ^ (control & ~flags);
        control_out.write(flags);
    }
};

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    constexpr unsigned STAGES = 24;
    sc_clock clock("clock", 10, SC_NS);
    sc_vector<Stage> stages("stage", STAGES);
    sc_vector<sc_signal<sc_bv<72>>> packets("packet", STAGES);
    sc_vector<sc_signal<sc_lv<16>>> controls("control", STAGES);
    for (unsigned i = 0; i < STAGES; ++i) {
        stages[i].count = i;
        stages[i].clock(clock);
        stages[i].packet_in(packets[i]);
        stages[i].control_in(controls[i]);
        stages[i].packet_out(packets[(i + 1) % STAGES]);
        stages[i].control_out(controls[(i + 1) % STAGES]);
        controls[i].write(i);
    }
    sc_start(500'000 * scale, SC_NS);
    std::printf("packet %s at %s\n", packets[0].read().to_string().c_str(),
                sc_time_stamp().to_string().c_str());
    return 0;
}
