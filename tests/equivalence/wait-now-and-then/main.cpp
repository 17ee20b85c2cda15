// Loops that wait on only some iterations keep their state in registers between waits. Other
// processes must still see that state, and the loops must see what those change.
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <systemc>
using namespace sc_core;

struct State {
    std::uint32_t value = 1, steps = 0, table[16] = {};
    void step() {
        value ^= value << 13;
        value ^= value >> 17;
        value ^= value << 5;
        table[value & 15] += ++steps;
    }
    void print(const char* who) const {
        std::uint32_t sum = 0;
        for (std::uint32_t entry : table) sum = sum * 31 + entry;
        std::cout << who << ' ' << value << ' ' << steps << ' ' << sum << " at " << sc_time_stamp()
                  << ", delta " << sc_delta_count() << '\n';
    }
};

struct Top : sc_module {
    State state;
    // A loop waits when these bits of the value are clear: always, often, rarely or never.
    std::uint32_t mask = 0;
    bool is_done = false, is_catching = false;
    sc_process_handle worker;

    SC_CTOR(Top) {
        SC_THREAD(work);
        worker = sc_get_current_process_handle();
        SC_THREAD(meddle);
    }

    void pause_maybe() {
        if ((state.value & mask) == 0) wait(10, SC_NS);
    }

    void waits_in_the_middle() {
        for (int i = 0; i < 5000; ++i) {
            state.step();
            std::uint32_t before = state.value;
            pause_maybe();
            state.table[before & 15] ^= state.value;
        }
    }

    void waits_twice_and_skips() {
        for (int i = 0; i < 5000; ++i) {
            state.step();
            pause_maybe();
            if (state.value % 3 == 0) continue;
            state.step();
            pause_maybe();
            if (state.value % 4093 == 0) break;
        }
    }

    void waits_at_two_depths() {
        for (int i = 0; i < 300; ++i) {
            for (std::uint32_t left = state.value % 32; left != 0; --left) {
                state.step();
                pause_maybe();
            }
            state.step();
            pause_maybe();
        }
    }

    void catches() {
        for (int i = 0; i < 5000; ++i) {
            try {
                state.step();
                pause_maybe();
                if (state.value % 251 == 0) throw std::range_error("own");
                state.table[0] += 3;
            } catch (const std::range_error&) {
                state.value += i;
            }
        }
    }

    void work() {
        for (std::uint32_t bits : {0u, 1u, 0xffu, ~0u, 7u}) {
            mask = bits;
            waits_in_the_middle();
            state.print("middle");
            waits_twice_and_skips();
            state.print("twice");
            waits_at_two_depths();
            state.print("depths");
            is_catching = true;
            catches();
            is_catching = false;
            state.print("catches");
        }
        is_done = true;
    }

    void meddle() {
        for (std::uint32_t round = 1; !is_done; ++round) {
            wait(round % 5 == 0 ? 20 : 1237, SC_NS);
            state.print("seen");
            state.value = state.value * 5 | 1;
            state.table[round & 15] = round;
            if (is_catching) worker.throw_it(std::range_error("thrown in"));
        }
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start();
    return 0;
}
