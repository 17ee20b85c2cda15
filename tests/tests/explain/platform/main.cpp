// The argument says where the time goes, or what to add to the design.
#include "host.h"
#include "parts.h"
#include <fstream>
#include <string>

static std::string mode;
static void (*hook)();

// The lowest address of the running thread's stack, below which is the kernel's guard page.
[[gnu::noinline]] static char* end_of_stack() {
    auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        std::uintptr_t start, end;
        if (std::sscanf(line.c_str(), "%lx-%lx", &start, &end) == 2 && start <= here && here < end)
            return reinterpret_cast<char*>(start);
    }
    std::abort();
}

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"}, side{"side"};
    sc_out<int> level{"level"};
    sc_event ping, pong;
    volatile unsigned port = 0;

    SC_CTOR(Cpu) {
        SC_THREAD(run);
        SC_THREAD(echo);
    }

    [[gnu::always_inline]] void access(unsigned rounds) {
        tlm::tlm_generic_payload payload;
        sc_time delay;
        payload.set_address(port);
        payload.set_data_length(rounds);
        out->b_transport(payload, delay); // line: cpu
    }

    [[gnu::always_inline]] void access_side(unsigned rounds) {
        tlm::tlm_generic_payload payload;
        sc_time delay;
        payload.set_data_length(rounds);
        side->b_transport(payload, delay); // line: side
    }

    // All of this time is in TLM's headers, and none of it in a function of its own.
    [[gnu::flatten, gnu::always_inline]] void swap_bytes() {
        static unsigned char data[1 << 16];
        tlm::tlm_generic_payload payload;
        payload.set_write();
        payload.set_data_ptr(data);
        payload.set_data_length(sizeof data);
        payload.set_streaming_width(sizeof data);
        tlm::tlm_to_hostendian_generic<unsigned char>(&payload, 4);
        tlm::tlm_from_hostendian_generic<unsigned char>(&payload, 4);
    }

    sc_dt::sc_biguint<900> wide = 3;

    void run() {
        const bool is_idle = mode.empty() || mode == "tiles" || mode == "odd";
        const double seconds = is_idle ? 0 : 0.6;
        hook = is_idle ? +[] { sink = 1; } : +[] { sink = 2; };
        level.write(3);
        wait(1, SC_NS);
        hook(); // line: hook
        if (mode == "host") {
            use_the_host();
            work_near(end_of_stack());
            return;
        }
        port = mode == "bus-foo" ? 2 : 0;
        // Each turn is long. On a busy host, a thread that keeps reading its clock is switched out
        // between ticks, and is seldom sampled.
        const auto rounds = [](bool is_wanted) { return is_wanted ? 30000000 : 1; };
        for (auto end = std::clock() + seconds * CLOCKS_PER_SEC;;) {
            access(rounds(mode == "model" || mode == "bus-foo" || mode == "crash"));
            access_side(rounds(mode == "side-foo"));
            sink = foo_stir(sink, rounds(mode == "plain-foo")); // line: plain
            for (int i = mode == "transport" ? 200 : 0; i > 0; --i) swap_bytes();
            for (int i = mode == "scheduler" ? 1000000 : 0; i > 0; --i) {
                ping.notify(SC_ZERO_TIME);
                wait(pong);
            }
            for (int i = mode == "data_types" ? 200000 : 0; i > 0; --i) wide = wide * wide + i;
            for (int i = mode == "tracing" ? 2000 : 0; i > 0; --i) wait(1, SC_NS);
            for (int i = mode == "reporting" ? 100000 : 0; i > 0; --i) SC_REPORT_INFO("muted", "");
            if (std::clock() >= end) break;
        }
        if (mode == "crash") std::raise(SIGKILL);
    }

    void echo() {
        for (;;) {
            wait(ping);
            pong.notify(1, SC_NS);
        }
    }
};

int sc_main(int argc, char* argv[]) {
    mode = argc > 1 ? argv[1] : "";
    Cpu cpu("cpu");
    Bus bus("bus");
    Ram ram("ram"), rom("rom");
    Lamp lamp("lamp");
    sc_signal<int> level("level");
    cpu.out(bus.in);
    cpu.side(make_foo("codec"));
    bus.out(ram.in);
    bus.out(rom.in);
    bus.out(make_foo("uart"));
    cpu.level(level);
    lamp.level(level);
    for (int i = 0; mode == "tiles" && i < 700; ++i) new Tile(sc_gen_unique_name("tile"));
    if (mode == "odd") {
        auto& target = make_foo("\"&amp;</svg>\033[2J");
        (new Odd("<script>alert(1)</script>"))->out(target);
    }
    if (mode == "tracing") {
        static unsigned traced;
        sc_trace_file* file = sc_create_vcd_trace_file("waves");
        for (int i = 0; i < 2000; ++i) sc_trace(file, traced, "word" + std::to_string(i));
    }
    sc_report_handler::set_actions("muted", SC_DO_NOTHING);
    if (mode == "host") take_signals();
    sc_start();
    std::printf("lamp %d\n", lamp.seen);
    return 0;
}
