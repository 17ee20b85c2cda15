// A platform whose hot code cannot be told from its elaborated state. The arguments choose what is
// hot, so that a run can contradict those that were observed before it.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <string>
#include <systemc>
#include <thread>
using namespace sc_core;

long rounds;
std::string mode;

struct Step {
    virtual std::uint32_t apply(std::uint32_t value) = 0;
    virtual ~Step() = default;
};

struct Adder : sc_module, Step {
    std::uint32_t amount;
    Adder(sc_module_name name, std::uint32_t amount) : sc_module(name), amount(amount) {}
    std::uint32_t apply(std::uint32_t value) override { return value * 3 + amount; }
};

struct Scrambler : Step {
    std::uint32_t apply(std::uint32_t value) override {
        for (std::uint32_t bit = 0; bit < value % 4 + 2; ++bit)
            value = value * 69069 + (value >> 7);
        return value;
    }
};

struct Engine {
    Step* step = nullptr;
    std::uint32_t state;
    explicit Engine(std::uint32_t state) : state(state) {}

    [[gnu::noinline]] void run(long count) {
        for (long round = 0; round < count; ++round) {
            state = step->apply(state) ^ (state >> 3);
            if (round % 1000 == 0) wait(1, SC_NS);
        }
    }
};

// Uses most of a small stack.
[[gnu::noinline]] std::uint32_t descend(Step& step, unsigned depth, std::uint32_t value) {
    volatile std::uint32_t frame[200];
    frame[depth] = step.apply(value);
    return depth == 0 ? frame[depth] : descend(step, depth - 1, value + 1) + frame[depth];
}

struct Top : sc_module {
    Adder first{"first", 1}, second{"second", 2};
    Scrambler scrambler;
    Engine usual{1}, other{2}, *engine = &usual;
    std::uint32_t sums[3] = {};
    sc_event tick;

    SC_CTOR(Top) {
        SC_THREAD(work);
        SC_THREAD(idle);
        SC_THREAD(spawn);
    }

    Step* chosen() {
        if (mode == "scramble") return &scrambler;
        return mode == "second" ? &second : &first;
    }

    void work() {
        wait(1, SC_NS);
        usual.step = other.step = chosen();
        if (mode == "other") engine = &other;
        wait(1, SC_NS);
        engine->run(rounds);
    }

    void idle() { std::printf("idle at %s\n", sc_time_stamp().to_string().c_str()); }

    void spawn() {
        wait(1, SC_NS);
        sc_spawn_options small, method;
        small.set_stack_size(0x8000);
        for (int index = 0; index < 2; ++index)
            sc_spawn(
                [this, index] {
                    for (long round = 0; round < rounds / 200; ++round) {
                        sums[index] += descend(*chosen(), 16, sums[index]);
                        tick.notify(SC_ZERO_TIME);
                        wait(index + 1, SC_NS);
                    }
                },
                sc_gen_unique_name("thread"), &small);
        method.spawn_method();
        method.set_sensitivity(&tick);
        sc_spawn([this] { sums[2] = second.apply(sums[2] + sums[0]); }, "method", &method);
    }
};

int sc_main(int, char** arguments) {
    rounds = std::stol(arguments[1]);
    mode = arguments[2];
    Top top("top");

    // It runs code whose probes are being rewritten.
    std::atomic<bool> is_over = mode != "host-thread";
    std::thread host([&] {
        Scrambler own;
        for (Step* volatile step = &own; !is_over;) step->apply(5);
    });
    sc_start();
    is_over = true;
    host.join();
    std::printf("%08x %08x %08x %08x %08x at %s after %llu deltas\n", top.usual.state,
                top.other.state, top.sums[0], top.sums[1], top.sums[2],
                sc_time_stamp().to_string().c_str(), sc_delta_count());
    if (mode == "restart") {
        sc_curr_simcontext = new sc_simcontext;
        sc_default_global_context = sc_curr_simcontext;
        new Top("again");
        sc_start();
    }
    return 0;
}
