// A flag written only by a POSIX signal handler is seen as soon as raise() returns.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <csignal>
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

static volatile std::sig_atomic_t mode = 0;
extern "C" void on_signal(int number) { mode = number == SIGUSR1 ? 1 : 2; }

struct Probe : sc_module {
    tlm_utils::simple_target_socket<Probe> in{"in"};
    SC_CTOR(Probe) { in.register_b_transport(this, &Probe::transport); }
    void transport(Payload& p, sc_time& delay) {
        reply(p, p.get_address() << mode);
        delay += sc_time(1 + mode, SC_NS);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) std::raise(SIGUSR1);
            if (i == 190456) std::raise(SIGUSR2);
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    std::signal(SIGUSR1, on_signal);
    std::signal(SIGUSR2, on_signal);
    Cpu cpu("cpu");
    Probe probe("probe");
    cpu.out(probe.in);
    sc_start();
    return 0;
}
