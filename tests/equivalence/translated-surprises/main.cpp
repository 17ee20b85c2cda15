// Breaks, in the middle of a run, each thing that translated code takes for granted of its core:
// the guest's stores reach the core's own state, and that state is protected, moved and unmapped.
#include "native/log.h"
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <systemc>
#include <tlm_utils/tlm_quantumkeeper.h>
using namespace sc_core;

enum Op : uint8_t { ADD, SCALE, TUNE, STORE, LOAD, STEP, MIX, JUMP };

// A guest address counts from `ram`, and nothing checks it.
struct State {
    uint32_t pc, sum, factor, pointer;
    uint64_t retired;
    uint8_t ram[8192];
    uint8_t code[16];
};

struct Terms {
    uint64_t all[3];
};

// It changes its own copy.
[[gnu::noinline]] uint32_t mix(Terms terms, uint32_t sum) {
    terms.all[1] += sum >> 11;
    return terms.all[0] ^ terms.all[1] * terms.all[2];
}

SC_MODULE(Core) {
    State* state = nullptr;
    // It is read only while `is_tuned`.
    uint32_t* tuning = nullptr;
    bool is_tuned = false;
    Log log;
    Terms terms{{1, 2, 3}};
    int32_t low = 0, reach = sizeof state->ram;
    const sc_time cycle{1, SC_NS};
    tlm_utils::tlm_quantumkeeper keeper;

    SC_CTOR(Core) { SC_THREAD(run); }

    void run() {
        keeper.reset();
        while (true) {
            State& s = *state;
            uint8_t* place = reinterpret_cast<uint8_t*>(&s) + offsetof(State, ram) + low;
            // clang-format off
            switch (s.code[s.pc++ % 16] % 8) {
            case ADD: s.sum += s.retired; break;
            case SCALE: s.sum *= s.factor | 1; break;
            case TUNE: if (is_tuned) s.sum += *tuning; break;
            case STORE: place[s.pointer % reach] = s.sum >> 9; break;
            case LOAD: s.sum += place[(s.pointer + 5) % reach]; break;
            case STEP: s.pointer += 7; break;
            case MIX: s.sum ^= mix(terms, s.sum) + terms.all[1]; break;
            case JUMP: s.pc = 0; break;
            }
            // clang-format on
            s.retired += log.is_on() ? log.weight() : 1;
            keeper.inc(cycle);
            if (keeper.need_sync()) keeper.sync();
        }
    }
};

template <class T> T* map() {
    int access = PROT_READ | PROT_WRITE;
    return static_cast<T*>(mmap(nullptr, sizeof(T), access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int sc_main(int, char*[]) {
    tlm::tlm_global_quantum::instance().set(sc_time(20, SC_US));
    Core core("core");
    const uint8_t code[16] = {ADD, SCALE, TUNE, STORE, STEP, LOAD, MIX, ADD, TUNE, JUMP};
    auto run = [&](const char* what) {
        sc_start(3, SC_MS);
        std::printf("%s: sum %x after %llx\n", what, core.state->sum,
                    static_cast<unsigned long long>(core.state->retired));
    };
    auto reset = [&] {
        core.low = 0, core.reach = sizeof core.state->ram;
        core.state->pc = 0;
        std::memcpy(core.state->code, code, sizeof code);
    };
    core.state = map<State>();
    core.state->factor = 77;
    // The C library unmaps so large a block by itself.
    core.tuning = new uint32_t[1 << 24];
    *core.tuning = 5, core.is_tuned = true;
    reset();
    run("plain");

    core.log = {1, 3};
    run("a library's getter gives another answer");
    core.log = {};

    core.is_tuned = false;
    delete[] core.tuning;
    run("a setting is freed");

    alignas(4096) static uint32_t page[1024] = {9};
    core.tuning = page, core.is_tuned = true;
    run("a setting is back");
    core.is_tuned = false;
    mprotect(page, sizeof page, PROT_NONE);
    run("a setting is protected");
    mprotect(page, sizeof page, PROT_READ | PROT_WRITE);

    core.low = -int(offsetof(State, ram));
    run("stores reach the counters and a setting");
    reset();
    core.reach += sizeof code;
    run("stores reach the code");
    reset();

    State* old = core.state;
    core.state = static_cast<State*>(std::memcpy(map<State>(), old, sizeof *old));
    munmap(old, sizeof *old);
    run("the state has moved");
    return 0;
}
