// A warning names the running process and time. An uncaught SC_REPORT_ERROR unwinds the process
// and sc_main, is printed, and ends the program with exit code 1.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <utility>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

template <class Socket> unsigned read32(Socket& socket, uint64_t addr, sc_time& delay) {
    unsigned value = 0;
    Payload p;
    p.set_read();
    p.set_address(addr);
    p.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    p.set_data_length(4);
    p.set_streaming_width(4);
    socket->b_transport(p, delay);
    return value;
}
inline void reply(Payload& p, unsigned value) {
    std::memcpy(p.get_data_ptr(), &value, 4);
    p.set_response_status(tlm::TLM_OK_RESPONSE);
}

struct Scope {
    const char* what;
    ~Scope() { std::cout << "leaving " << what << " at " << sc_time_stamp() << '\n'; }
};

// SC_REPORT_* pass __FILE__, so fix it to keep the output independent of the build path.
#line 1 "flash.cpp"
struct Flash : sc_module {
    tlm_utils::simple_target_socket<Flash> in{"in"};
    unsigned reads = 0;
    SC_CTOR(Flash) { in.register_b_transport(this, &Flash::transport); }
    ~Flash() override { std::cout << "reads " << reads << '\n'; }
    void transport(Payload& p, sc_time& delay) {
        if (++reads == 100123) SC_REPORT_WARNING("flash", "wearing out");
        if (reads == 190456) {
            Scope scope{"transport"};
            SC_REPORT_ERROR("flash", "worn out");
        }
        reply(p, p.get_address());
        delay += sc_time(1, SC_NS);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Scope scope{"sc_main"};
    Cpu cpu("cpu");
    Flash flash("flash");
    cpu.out(flash.in);
    sc_start();
    std::cout << "not reached\n";
    return 0;
}
