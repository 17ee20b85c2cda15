// SystemC 2.3.4's own headers shift by 32 when a vector's width is a multiple of 32. An x86 shift
// ignores the high bits of its count, so native code is right, and users cannot mend the header.
#include <systemc>
#include <cstdio>
using namespace sc_core;

struct Datapath : sc_module {
    sc_dt::sc_bv<32> word = 0x12345678, mask = 0x0ff00ff0;
    SC_CTOR(Datapath) { SC_METHOD(step); }
    void step() {
        std::printf("%x %x %x\n", (word >> 4).to_uint(), (word & mask).to_uint(),
                    (word | mask).to_uint());
    }
};

int sc_main(int, char*[]) {
    Datapath datapath("datapath");
    sc_start();
    return 0;
}
