// A reused payload starts with plain word accesses and later gains byte enables, an odd length and
// a narrow streaming width. Only the selected bytes move.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <iostream>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

struct Memory : sc_module {
    tlm_utils::simple_target_socket<Memory> in{"in"};
    unsigned char bytes[256 + 8] = {};
    SC_CTOR(Memory) { in.register_b_transport(this, &Memory::transport); }
    void transport(Payload& p, sc_time&) {
        const unsigned char* enables = p.get_byte_enable_ptr();
        for (unsigned i = 0; i < p.get_data_length(); ++i) {
            if (enables && enables[i % p.get_byte_enable_length()] == TLM_BYTE_DISABLED) continue;
            unsigned char& cell = bytes[p.get_address() + i % p.get_streaming_width()];
            if (p.is_write())
                cell = p.get_data_ptr()[i];
            else
                p.get_data_ptr()[i] = cell;
        }
        p.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Dma : sc_module {
    tlm_utils::simple_initiator_socket<Dma> out{"out"};
    unsigned char buffer[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    unsigned char enables[3] = {TLM_BYTE_ENABLED, TLM_BYTE_DISABLED, TLM_BYTE_ENABLED};
    Payload p;
    SC_CTOR(Dma) {
        p.set_data_ptr(buffer);
        p.set_data_length(4);
        p.set_streaming_width(4);
        p.set_byte_enable_length(3);
        SC_THREAD(run);
    }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) p.set_byte_enable_ptr(enables);
            if (i == 140789) enables[0] = TLM_BYTE_DISABLED;
            if (i == 190456) p.set_data_length(7), p.set_streaming_width(2);
            p.set_command(i % 3 ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
            p.set_address(i * 5 % 256);
            p.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
            buffer[i % 8] += hash >> 8;
            out->b_transport(p, delay);
            for (unsigned char byte : buffer) hash = hash * 31 + byte;
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0) std::cout << hash << ' ' << p.get_response_string() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Dma dma("dma");
    Memory memory("memory");
    dma.out(memory.in);
    sc_start();
    return 0;
}
