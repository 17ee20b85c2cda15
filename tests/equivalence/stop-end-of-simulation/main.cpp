// After sc_stop the caller runs on to its next wait and the delta cycle finishes. Then
// end_of_simulation and the destructors may read and rewrite the model.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <memory>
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

struct Watchdog : sc_module {
    tlm_utils::simple_target_socket<Watchdog> in{"in"};
    sc_event now, later;
    unsigned reads = 0, limit = 150000;
    SC_CTOR(Watchdog) {
        in.register_b_transport(this, &Watchdog::transport);
        SC_THREAD(bark);
    }
    ~Watchdog() override { std::cout << "destroyed with limit " << limit << '\n'; }
    void transport(Payload& p, sc_time& delay) {
        ++reads;
        if (reads == 100123) limit = 190456;
        if (reads == limit) {
            now.notify();
            later.notify(SC_ZERO_TIME);
            sc_stop();
        }
        reply(p, p.get_address());
        delay += sc_time(1, SC_NS);
    }
    void bark() {
        wait(now);
        std::cout << "same delta, reads " << reads << '\n';
        wait(later);
        std::cout << "next delta (never)\n";
    }
    void end_of_simulation() override {
        std::cout << "end at " << sc_time_stamp() << " delta " << sc_delta_count() << '\n';
        limit = reads;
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
    auto cpu = std::make_unique<Cpu>("cpu");
    auto watchdog = std::make_unique<Watchdog>("watchdog");
    cpu->out(watchdog->in);
    sc_start();
    std::cout << "stopped " << (sc_get_status() == SC_STOPPED) << '\n';
    return watchdog->limit == 191000 ? 0 : 3;
}
