// Exceptions thrown by a target unwind through the bus into the initiator. Each guard is
// destroyed once, a rethrow keeps the type, and stores made before the throw are visible.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <exception>
#include <iostream>
#include <stdexcept>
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

static unsigned built, destroyed, unwound;
struct Guard {
    Guard() { ++built; }
    ~Guard() { ++destroyed, unwound += std::uncaught_exceptions(); }
};
struct BusError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Memory : sc_module {
    tlm_utils::simple_target_socket<Memory> in{"in"};
    SC_CTOR(Memory) { in.register_b_transport(this, &Memory::transport); }
    void transport(Payload& p, sc_time& delay) {
        Guard guard;
        delay += sc_time(1, SC_NS);
        if (p.get_address() == 100123) throw BusError("parity");
        if (p.get_address() == 190456) {
            wait(5, SC_NS);
            throw 42;
        }
        reply(p, p.get_address());
    }
};

struct Bus : sc_module {
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::simple_initiator_socket<Bus> out{"out"};
    SC_CTOR(Bus) { in.register_b_transport(this, &Bus::transport); }
    void transport(Payload& p, sc_time& delay) try {
        Guard guard;
        out->b_transport(p, delay);
    } catch (const std::exception&) {
        delay += sc_time(100, SC_NS);
        throw;
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        unsigned hash = 0;
        for (unsigned i = 1; i <= 200000; ++i) try {
                Guard guard;
                hash = hash * 31 + read32(out, i, delay);
            } catch (const BusError& e) {
                std::cout << e.what() << " delay " << delay << " live " << built - destroyed
                          << '\n';
            } catch (int code) {
                std::cout << "code " << code << " delay " << delay << " at " << sc_time_stamp()
                          << '\n';
            }
        std::cout << hash << " guards " << built << ' ' << destroyed << " unwound " << unwound
                  << '\n';
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Bus bus("bus");
    Memory memory("memory");
    cpu.out(bus.in);
    bus.out(memory.in);
    sc_start();
    return 0;
}
