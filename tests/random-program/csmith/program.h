// Runs csmith's programs as modules, each in a thread of its own.
#pragma once

#include "variables.h"

#include <systemc>
#include <csmith/csmith.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>

// The base of each generated class, which adds `variables`, `checksum` and csmith's functions.
struct Program : sc_core::sc_module, virtual sc_core::sc_interface {
    // Bound to the module itself. One type of port serves all programs, which compiles faster.
    sc_core::sc_port<Program> port{"port"};

    // The spare bytes of a union are zero in a global, so they must be in a member.
    static void* operator new(std::size_t size) { return std::calloc(1, size); }
    static void operator delete(void* memory) { std::free(memory); }
};

inline void mix(uint64_t& sum, uint64_t value) {
    sum = (sum ^ value) * 0x100000001b3;
    sum ^= sum >> 29;
}

template <class Model> struct Runner : Model {
    static constexpr int rounds = 4;
    // Watched code must be turned away in this round, and may be entered again in the next.
    static constexpr int disturbed_round = 2;

    Variables globals;

    SC_CTOR(Runner) {
        this->port(*this);
        this->variables(globals);
        SC_THREAD(run);
    }

    void run() {
        for (int round = 0; round < rounds; ++round) {
            const uint64_t sum = this->callee()->checksum();
            std::printf("%s: round %d, checksum %016" PRIx64 ", time %llu\n", this->name(), round,
                        sum, sc_core::sc_time_stamp().value());
            sc_core::wait(10, sc_core::SC_NS);
            // csmith proves its pointers valid only for a run from the initial state.
            globals.restore();
            if (round + 1 == disturbed_round) globals.disturb_integers();
        }
    }
};

struct Entry {
    const char* name;
    void (*create)(const char* name);
};

template <class Model> void create(const char* name) { new Runner<Model>(name); }

// The arguments name the programs to run. After `--trial`, one that does not end soon is killed.
inline int simulate(std::initializer_list<Entry> entries, int argc, char* argv[]) {
    for (int i = 1; i < argc; ++i) {
        const std::string argument = argv[i];
        if (argument == "--trial") limit_cpu_time();
        for (const Entry& entry : entries)
            if (argument == entry.name) entry.create(entry.name);
    }
    sc_core::sc_start();
    return 0;
}
