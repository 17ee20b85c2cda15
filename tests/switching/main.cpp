// Threads that are in the middle of something when they switch over. Each prints what it saw.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <systemc>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
using namespace sc_core;

constexpr int ROUNDS = 300;

void say(const char* who, double value) {
    std::printf("%s %.17g at %s, delta %llu\n", who, value, sc_time_stamp().to_string().c_str(),
                sc_delta_count());
}

struct Witness {
    const char* who;
    std::uint32_t count = 0;
    ~Witness() { say(who, count); }
};

struct Memory : sc_module {
    tlm_utils::simple_target_socket<Memory> in{"in"};
    std::uint32_t state = 1;
    SC_CTOR(Memory) { in.register_b_transport(this, &Memory::transport); }
    void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
        state = state * 33 + payload.get_address();
        std::memcpy(payload.get_data_ptr(), &state, sizeof state);
        delay += sc_time(1, SC_NS);
    }
};

struct Engine {
    std::uint32_t step, state = 0;
    [[gnu::noinline]] void run(int rounds) {
        for (int round = 0; round < rounds; ++round) state = state * 5 + step, wait(1, SC_NS);
    }
};

struct Counter {
    std::uint32_t count = 0;
    void step() { ++count; }
};

struct Pair {
    double real;
    std::uint64_t whole;
};

struct Top : sc_module {
    tlm_utils::simple_initiator_socket<Top> out{"out"};
    sc_process_handle victim, restarted, doomed;
    sc_event tick;
    Engine engines[2] = {{3}, {7}};
    Counter counters[2];
    std::uint32_t ticks = 0;
    // A loop that is known to be short gets no transfer point.
    int sides = 2;

    SC_CTOR(Top) {
        SC_THREAD(results);
        SC_THREAD(throws);
        SC_THREAD(nested);
        SC_THREAD(shares_locals);
        SC_THREAD(changes_engine);
        SC_THREAD(endless);
        victim = sc_get_last_created_process_handle();
        SC_THREAD(endless_too);
        restarted = sc_get_last_created_process_handle();
        SC_METHOD(count_tick);
        sensitive << tick;
        doomed = spawn_counter(counters[0]);
        SC_THREAD(control);
        SC_THREAD(recursive);
        set_stack_size(0x14000);
    }

    std::uint32_t read(std::uint32_t address) {
        std::uint32_t data;
        tlm::tlm_generic_payload payload;
        sc_time delay;
        payload.set_address(address);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
        out->b_transport(payload, delay);
        wait(delay);
        return data;
    }

    [[gnu::noinline]] Pair in_registers(float scale, bool is_odd) {
        Pair sum{0.5, 1};
        for (short round = 0; round < ROUNDS; ++round, is_odd = !is_odd)
            sum = {sum.real * scale + is_odd, sum.whole * 3 + read(round)};
        return sum;
    }

    [[gnu::noinline]] std::string in_memory(std::string text) {
        Witness witness{"in_memory"};
        while (++witness.count < ROUNDS) text += char('a' + read(1) % 26);
        return text;
    }

    void results() {
        Pair pair = in_registers(0.75f, ticks % 2);
        say("results", pair.real + pair.whole % 1000);
    }

    [[gnu::noinline]] void until_it_throws() {
        for (Witness witness{"inner"};; read(2))
            if (++witness.count == ROUNDS) throw std::runtime_error(in_memory("thrown "));
    }

    void throws() {
        Witness witness{"outer"};
        try {
            until_it_throws();
        } catch (const std::runtime_error& error) {
            std::puts(error.what());
        }
    }

    // The inner loop uses what the outer one computes again each time round.
    void nested() {
        std::uint32_t sum = 0;
        for (std::uint32_t outer = 0; outer < ROUNDS / 10; ++outer) {
            const std::uint32_t base = read(outer), *step = &engines[base % 2].step;
            Witness witness{"nested"};
            for (; witness.count < base % 20 + 1; ++witness.count) sum += read(base) * *step;
            sum ^= base;
        }
        say("nested", sum);
    }

    // The payload keeps the address of a local from before the loop.
    void shares_locals() {
        std::uint32_t data = 0, sum = 0;
        tlm::tlm_generic_payload payload;
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
        for (int round = 0; round < ROUNDS; ++round) {
            sc_time delay;
            out->b_transport(payload, delay);
            sum += data;
            wait(delay);
        }
        say("shares_locals", sum);
    }

    // The loop is entered again for another object than the one that it was seen with.
    void changes_engine() {
        for (Engine& engine : engines) say("engine", engine.state);
        engines[0].run(ROUNDS / 2);
        engines[1].run(ROUNDS / 2);
        for (Engine& engine : engines) say("engine", engine.state);
    }

    // Each level passes a transfer point, on a stack that has little room natively.
    [[gnu::noinline]] std::uint32_t descend(int depth) {
        std::uint32_t sum = 0;
        for (int side = 0; side < sides; ++side)
            sum += side == 0 && depth > 0 ? descend(depth - 1) : read(depth);
        return sum;
    }

    void recursive() { say("recursive", descend(100) + descend(100)); }

    [[gnu::noinline]] void spin(const char* who) {
        for (Witness witness{who};; ++witness.count) read(3), tick.notify(SC_ZERO_TIME);
    }

    void endless() { spin("killed"); }
    void endless_too() { spin("reset"); }
    void count_tick() { ++ticks; }

    sc_process_handle spawn_counter(Counter& counter) {
        sc_spawn_options options;
        options.spawn_method();
        options.set_sensitivity(&tick);
        return sc_spawn(sc_bind(&Counter::step, &counter), nullptr, &options);
    }

    void control() {
        doomed.kill();
        doomed = sc_process_handle();
        // Once the kernel has freed the first method, the second takes its memory.
        wait(SC_ZERO_TIME);
        spawn_counter(counters[1]);
        sc_spawn([this] { say("spawned", in_registers(0.5f, true).real); });
        wait(ROUNDS / 2, SC_NS);
        victim.kill();
        restarted.reset();
        wait(ROUNDS / 2, SC_NS);
        restarted.kill();
    }
};

int sc_main(int, char**) {
    Top top("top");
    Memory memory("memory");
    top.out(memory.in);
    sc_start();
    say("ticks", top.ticks);
    for (Counter& counter : top.counters) say("counter", counter.count);
    return 0;
}
