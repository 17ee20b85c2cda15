// A system of 384 processes, no two with the same code. Eight carry nearly all of the traffic. The
// others come first in the hierarchy and seldom wake, as the peripherals of a large platform do.
#include "../routed-traffic/fabric.h"
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <tlm_utils/simple_initiator_socket.h>
#include <utility>
using namespace sc_core;

constexpr unsigned BLOCKS = 192, BUSY_BLOCKS = 4, BANKS = 8, BANK = 0x4000;

// What every block has. Its two processes are in `Block`.
struct Agent : sc_module {
    tlm_utils::simple_initiator_socket<Agent> out{"out"};
    sc_signal<uint32_t> request{"request"};
    sc_in<uint32_t> neighbour{"neighbour"};
    sc_time period;
    uint32_t state = 1, seen = 0;
    explicit Agent(sc_module_name name) : sc_module(name) {}

    uint32_t access(tlm::tlm_command command, uint32_t address, uint32_t word, sc_time& delay) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address % (BANKS * BANK) & ~3u);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
        payload.set_data_length(4);
        payload.set_streaming_width(4);
        out->b_transport(payload, delay);
        if (payload.is_response_error()) SC_REPORT_ERROR(name(), "bus error");
        return word;
    }
};

// `KIND` chooses the operations and their constants, so the linker can merge no two bodies.
template <unsigned KIND> struct Block : Agent {
    SC_HAS_PROCESS(Block);
    explicit Block(sc_module_name name) : Agent(name) {
        SC_THREAD(work);
        SC_METHOD(react);
        sensitive << neighbour;
        dont_initialize();
    }

    static uint32_t mix(uint32_t a, uint32_t b) {
        if (KIND & 1) a ^= a << (1 + KIND % 13);
        if (KIND & 2) a += b >> (1 + KIND % 7);
        if (KIND & 4) b = b < a ? a - b : b - a;
        return a * (2 * KIND + 1664525u) + b + KIND;
    }

    void work() {
        for (;;) {
            sc_time delay = period;
            for (unsigned step = 0; step < 24 + KIND % 16; ++step) {
                state = mix(state, access(tlm::TLM_READ_COMMAND, state >> 9, 0, delay));
                if (step % (2 + KIND % 3) == 0)
                    access(tlm::TLM_WRITE_COMMAND, state >> 5, state ^ seen, delay);
            }
            request.write(state);
            wait(delay);
        }
    }

    void react() { seen = mix(seen, neighbour.read()); }
};

template <unsigned... KINDS>
std::vector<std::unique_ptr<Agent>> make_blocks(std::integer_sequence<unsigned, KINDS...>) {
    std::vector<std::unique_ptr<Agent>> blocks;
    (blocks.emplace_back(new Block<KINDS>(("block" + std::to_string(KINDS)).c_str())), ...);
    return blocks;
}

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    auto blocks = make_blocks(std::make_integer_sequence<unsigned, BLOCKS>());
    Router bus("bus");
    sc_vector<Memory> banks("bank", BANKS);
    for (unsigned i = 0; i < BANKS; ++i) bus.map(banks[i].in, i * BANK, BANK);
    for (unsigned i = 0; i < BLOCKS; ++i) {
        bool is_busy = i >= BLOCKS - BUSY_BLOCKS;
        blocks[i]->period = is_busy ? sc_time(100, SC_NS) : sc_time(2000 + i, SC_US);
        blocks[i]->out.bind(bus.in);
        blocks[i]->neighbour.bind(blocks[(i + 1) % BLOCKS]->request);
    }
    sc_start(100 * scale, SC_MS);
    uint32_t sum = 0;
    for (auto& block : blocks) sum = sum * 31 + (block->state ^ block->seen);
    std::printf("%08x after %llu delta cycles\n", sum, sc_delta_count());
    return 0;
}
