// An initiator, a router and memories, for tests of the cache.
// Arguments: SEED COUNT IMAGE_WORDS TARGETS FIRST_PORT REMAP_AT, where a REMAP_AT of 0 is never.
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstdio>
#include <cstring>
#include <utility>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

#ifndef HASH_FACTOR
#define HASH_FACTOR 31
#endif

constexpr unsigned window_size = 0x1000;

struct Rom : sc_module {
    tlm_utils::simple_target_socket<Rom> in{"in"};
    std::vector<unsigned> image;
    explicit Rom(sc_module_name) { in.register_b_transport(this, &Rom::transport); }
    void load(unsigned words, unsigned salt) {
        for (unsigned i = 0; i < words; ++i) image.push_back((i + words) * 2654435761u + salt);
    }
    void transport(Payload& p, sc_time& delay) {
        const size_t index = p.get_address() / 4;
        if (index < image.size()) std::memcpy(p.get_data_ptr(), &image[index], 4);
        delay += sc_time(10, SC_NS);
    }
};

struct Router : sc_module {
    struct Window {
        uint64_t base, size;
        unsigned port;
    };
    tlm_utils::simple_target_socket<Router> in{"in"};
    tlm_utils::multi_passthrough_initiator_socket<Router> out{"out"};
    std::vector<Window> windows;
    explicit Router(sc_module_name) { in.register_b_transport(this, &Router::transport); }
    void transport(Payload& p, sc_time& delay) {
        for (const Window& window : windows) {
            if (p.get_address() - window.base >= window.size) continue;
            p.set_address(p.get_address() - window.base);
            return out[window.port]->b_transport(p, delay);
        }
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    unsigned seed, count, hash = 0;
    SC_HAS_PROCESS(Cpu);
    Cpu(sc_module_name, unsigned seed, unsigned count) : seed(seed), count(count) {
        SC_THREAD(run);
    }
    void run() {
        sc_time delay;
        for (unsigned i = 1, random = seed; i <= count; ++i) {
            random = random * 1664525 + 1013904223;
            unsigned data = 0;
            Payload p;
            p.set_address((random >> 16) % (4 * window_size));
            p.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
            out->b_transport(p, delay);
            hash = hash * HASH_FACTOR + data;
            if (i % 256 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
        }
    }
};

int sc_main(int argc, char* argv[]) {
    if (argc != 7) return 2;
    const auto argument = [&](int index) { return unsigned(std::atoi(argv[index])); };
    const unsigned targets = argument(4), first_port = argument(5), remap_at_ns = argument(6);
    Cpu cpu("cpu", argument(1), argument(2));
    Router router("router");
    sc_vector<Rom> roms("rom", targets);
    cpu.out(router.in);
    for (unsigned i = 0; i < targets; ++i) {
        roms[i].load(argument(3), i);
        router.out(roms[(first_port + i) % targets].in);
        router.windows.push_back({i * window_size, window_size, i});
    }
    if (remap_at_ns) {
        sc_start(sc_time(remap_at_ns, SC_NS));
        std::swap(router.windows[0].port, router.windows[1].port);
    }
    sc_start();
    std::printf("hash %08x at %s\n", cpu.hash, sc_time_stamp().to_string().c_str());
    return 0;
}
