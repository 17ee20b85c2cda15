// exit() inside b_transport gives exit code 7. Handlers and statics, including those registered
// by the process, run once in reverse order and see the latest stores.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstdlib>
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

static unsigned reads;
struct Farewell {
    const char* what;
    ~Farewell() { std::cout << "destroyed " << what << " after " << reads << '\n'; }
};
static Farewell global{"global"};

struct Finisher : sc_module {
    tlm_utils::simple_target_socket<Finisher> in{"in"};
    SC_CTOR(Finisher) { in.register_b_transport(this, &Finisher::transport); }
    void transport(Payload& p, sc_time& delay) {
        if (++reads == 100123) {
            static Farewell local{"local static"};
            std::atexit([] { std::cout << "process handler after " << reads << '\n'; });
        }
        if (reads == 190456) {
            Farewell automatic{"automatic (never)"};
            std::cout << "exiting at " << sc_time_stamp() << '\n';
            std::exit(7);
        }
        reply(p, p.get_address());
        delay += sc_time(1, SC_NS);
    }
    void end_of_simulation() override { std::cout << "end_of_simulation (never)\n"; }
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
    std::atexit([] { std::cout << "main handler after " << reads << '\n'; });
    Cpu cpu("cpu");
    Finisher finisher("finisher");
    cpu.out(finisher.in);
    sc_start();
    return 0;
}
