#pragma once
#include "fabric.h"
#include <cstdio>
#include <cstdlib>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
using namespace sc_core;

constexpr uint64_t BANK = 0x4000, CLUSTER = 4 * BANK, SPACE = 2 * CLUSTER, BLOCK = 256;

struct Engine : sc_module {
    tlm_utils::simple_initiator_socket<Engine> out{"out"};
    tlm_utils::tlm_quantumkeeper keeper;
    uint32_t seed = 1, sum = 0;
    long blocks = 0;
    SC_CTOR(Engine) { SC_THREAD(run); }

    void access(tlm::tlm_command command, uint64_t address, uint32_t& word) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
        payload.set_data_length(4);
        payload.set_streaming_width(4);
        sc_time delay = keeper.get_local_time();
        out->b_transport(payload, delay);
        if (payload.is_response_error()) SC_REPORT_ERROR("engine", "bus error");
        keeper.set(delay);
        if (keeper.need_sync()) keeper.sync();
    }

    uint64_t pick_block() {
        seed = seed * 1664525u + 1013904223u;
        return (seed >> 8) % (SPACE / BLOCK) * BLOCK;
    }

    void run() {
        keeper.reset();
        for (long block = 0; block < blocks; ++block) {
            uint64_t from = pick_block(), to = pick_block();
            for (uint64_t offset = 0; offset < BLOCK; offset += 4) {
                uint32_t word;
                access(tlm::TLM_READ_COMMAND, from + offset, word);
                sum += word;
                word ^= seed;
                access(tlm::TLM_WRITE_COMMAND, to + offset, word);
            }
        }
    }
};

struct Platform {
    sc_vector<Engine> engines{"engine", 4};
    sc_vector<Router> clusters{"cluster", 2};
    sc_vector<Memory> banks{"bank", 8};
    Router top{"top"};

    explicit Platform(double scale) {
        tlm::tlm_global_quantum::instance().set(sc_time(100, SC_US));
        for (unsigned i = 0; i < engines.size(); ++i) {
            engines[i].seed += i;
            engines[i].blocks = 60'000 * scale;
            engines[i].out.bind(top.in);
        }
        for (unsigned i = 0; i < clusters.size(); ++i)
            top.map(clusters[i].in, i * CLUSTER, CLUSTER);
        for (unsigned i = 0; i < banks.size(); ++i)
            clusters[i / 4].map(banks[i].in, i % 4 * BANK, BANK);
    }

    void print() {
        for (auto& engine : engines) std::printf("%s %08x\n", engine.name(), engine.sum);
        std::printf("at %s\n", sc_time_stamp().to_string().c_str());
    }
};
