// A target puts the payload's 64-bit address into a 32-bit field with braces. g++ only warns, and
// plain clang makes the narrowing an error.
#include <systemc>
#include <tlm>
#include <cstdio>
using namespace sc_core;
struct Access {
    uint32_t offset;
    int length;
};
struct Device : sc_module {
    SC_CTOR(Device) { SC_THREAD(run); }
    void run() {
        tlm::tlm_generic_payload p;
        p.set_address(0x40);
        p.set_data_length(4);
        Access access{p.get_address(), p.get_data_length()};
        wait(access.length, SC_NS);
        std::printf("offset %x end %s\n", access.offset, sc_time_stamp().to_string().c_str());
    }
};
int sc_main(int, char**) {
    Device device("device");
    sc_start();
    return 0;
}
