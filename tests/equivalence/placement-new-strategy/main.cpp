// A strategy is destroyed and another is built at the same address. The pointer keeps its value,
// but calls reach the new class and read the new const member.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <new>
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

struct Policy {
    const unsigned key;
    explicit Policy(unsigned k) : key(k) {}
    virtual ~Policy() { std::cout << "retired key " << key << '\n'; }
    virtual unsigned apply(unsigned addr) const = 0;
};
struct Add : Policy {
    using Policy::Policy;
    unsigned apply(unsigned addr) const override { return addr + key; }
};
struct Multiply : Policy {
    using Policy::Policy;
    unsigned apply(unsigned addr) const override { return addr * key; }
};

struct Cache : sc_module {
    tlm_utils::simple_target_socket<Cache> in{"in"};
    void* storage = ::operator new(64);
    Policy* policy = new (storage) Add(5);
    SC_CTOR(Cache) { in.register_b_transport(this, &Cache::transport); }
    ~Cache() override {
        policy->~Policy();
        ::operator delete(storage);
    }
    template <class T> void become(unsigned key) {
        policy->~Policy();
        policy = new (storage) T(key);
    }
    void transport(Payload& p, sc_time& delay) {
        reply(p, policy->apply(p.get_address()));
        delay += sc_time(1, SC_NS);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    Cache* cache = nullptr;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) cache->become<Multiply>(5);
            if (i == 190456) cache->become<Multiply>(9);
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Cache cache("cache");
    cpu.cache = &cache;
    cpu.out(cache.in);
    sc_start();
    return 0;
}
