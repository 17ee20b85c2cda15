// Registers that are never assigned by name change through memcpy at a run-time offset,
// including one copy that straddles two of them.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstdint>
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

struct Scaler : sc_module {
    tlm_utils::simple_target_socket<Scaler> in{"in"};
    struct Registers {
        uint32_t enable = 1, gain = 3, offset = 10, latency = 2;
    } regs;
    SC_CTOR(Scaler) { in.register_b_transport(this, &Scaler::transport); }
    void transport(Payload& p, sc_time& delay) {
        if (p.is_write()) {
            auto* bank = reinterpret_cast<unsigned char*>(&regs);
            std::memcpy(bank + p.get_address(), p.get_data_ptr(), p.get_data_length());
            return p.set_response_status(tlm::TLM_OK_RESPONSE);
        }
        reply(p, regs.enable ? p.get_address() * regs.gain + regs.offset : 0);
        delay += sc_time(regs.latency, SC_NS);
    }
};

template <class Socket> void write(Socket& socket, uint64_t addr, uint64_t value, unsigned size) {
    sc_time delay;
    Payload p;
    p.set_write();
    p.set_address(addr);
    p.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    p.set_data_length(size);
    p.set_streaming_width(size);
    socket->b_transport(p, delay);
}

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) write(out, 4, 11, 4);
            if (i == 190456) write(out, 8, 0x0000000900000063, 8);
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Scaler scaler("scaler");
    cpu.out(scaler.in);
    sc_start();
    return 0;
}
