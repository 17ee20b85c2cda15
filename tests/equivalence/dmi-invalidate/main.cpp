// Direct and transported accesses see the same bytes. An invalidation sent from inside b_transport
// stops direct access at once, before the old storage is freed.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <vector>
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

struct Memory : sc_module {
    tlm_utils::simple_target_socket<Memory> in{"in"};
    std::vector<unsigned> words = std::vector<unsigned>(64, 1);
    unsigned reads = 0, generation = 1;
    SC_CTOR(Memory) {
        in.register_b_transport(this, &Memory::transport);
        in.register_get_direct_mem_ptr(this, &Memory::grant);
    }
    void transport(Payload& p, sc_time& delay) {
        ++reads;
        if (reads == 10012 || reads == 19045) relocate();
        reply(p, words[p.get_address() / 4]++);
        delay += sc_time(10, SC_NS);
    }
    void relocate() {
        in->invalidate_direct_mem_ptr(0, 255);
        words = std::vector<unsigned>(64, ++generation);
    }
    bool grant(Payload&, tlm::tlm_dmi& dmi) {
        dmi.allow_read_write();
        dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(words.data()));
        dmi.set_start_address(0);
        dmi.set_end_address(255);
        dmi.set_read_latency(sc_time(generation, SC_NS));
        return true;
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    tlm::tlm_dmi dmi;
    bool direct = false;
    unsigned grants = 0;
    SC_CTOR(Cpu) {
        out.register_invalidate_direct_mem_ptr(this, &Cpu::invalidate);
        SC_THREAD(run);
    }
    void invalidate(sc_dt::uint64, sc_dt::uint64) { direct = false; }
    void run() {
        sc_time delay;
        Payload request;
        request.set_read();
        for (unsigned i = 1, hash = 0, word; i <= 200000; ++i) {
            if (i % 10 == 0) hash += read32(out, i % 64 * 4, delay);
            if (!direct) grants += direct = out->get_direct_mem_ptr(request, dmi);
            std::memcpy(&word, dmi.get_dmi_ptr() + i % 64 * 4, 4);
            hash = hash * 31 + (word >> 3) + i;
            std::memcpy(dmi.get_dmi_ptr() + (i + 1) % 64 * 4, &hash, 4);
            delay += dmi.get_read_latency();
            if (i % 50000 == 0)
                std::cout << hash << " grants " << grants << " delay " << delay << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Memory memory("memory");
    cpu.out(memory.in);
    sc_start();
    return 0;
}
