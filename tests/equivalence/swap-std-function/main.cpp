// A std::function is called in its current form: same closure type with other captures,
// then a closure too big to be stored in place.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <array>
#include <cstring>
#include <functional>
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

struct Register : sc_module {
    tlm_utils::simple_target_socket<Register> in{"in"};
    std::function<unsigned(unsigned)> on_read;
    SC_CTOR(Register) {
        in.register_b_transport(this, &Register::transport);
        scale_by(3);
    }
    void transport(Payload& p, sc_time& delay) {
        reply(p, on_read(p.get_address()));
        delay += sc_time(1, SC_NS);
    }
    void scale_by(unsigned k) {
        on_read = [k](unsigned addr) { return addr * k; };
    }
    void accumulate() {
        on_read = [sums = std::array<unsigned, 16>{}](unsigned addr) mutable {
            return sums[addr / 4 % 16] += addr;
        };
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    Register* reg = nullptr;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) reg->scale_by(17);
            if (i == 190456) reg->accumulate();
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Register reg("reg");
    cpu.reg = &reg;
    cpu.out(reg.in);
    sc_start();
    return 0;
}
