// The kernel calls trace files, callbacks and asynchronous updates with no process in between. Here
// each of them disables methods that run by wake lists. The clock's edge is the only delta event,
// so the kernel's list of those never has room for two.
#include <atomic>
#include <cstdint>
#include <iostream>
#include <systemc>
#include <thread>
using namespace sc_core;
using namespace sc_dt;

constexpr unsigned CELLS = 12;

struct Design {
    sc_clock clock{"clock", 10, SC_NS};
    sc_process_handle cells[CELLS];
    std::uint64_t order = 0;
    unsigned turns = 0, calls = 0;

    // Disables the next cell, or enables it again.
    void turn() {
        sc_process_handle& cell = cells[turns / 2 % CELLS];
        turns++ % 2 ? cell.enable() : cell.disable();
    }
    void turn_sometimes() {
        if (++calls % 997 == 0) turn();
    }
    void run(const char* phase) {
        sc_start(200, SC_US);
        if (turns % 2) turn();
        std::cout << phase << ": " << turns << " turns, order " << order << '\n';
    }
};

struct Cell : sc_module {
    Design& design;
    const unsigned index;
    SC_HAS_PROCESS(Cell);
    Cell(sc_module_name, Design& design, unsigned index) : design(design), index(index) {
        SC_METHOD(step);
        sensitive << design.clock.posedge_event();
        design.cells[index] = sc_get_current_process_handle();
    }
    void step() { design.order = (design.order ^ design.order >> 29) * 0x9e3779b97f4a7c15 + index; }
};

// A method has another host thread request the update, and so makes no call itself.
struct Remote : sc_module {
    struct Channel : sc_prim_channel {
        Design& design;
        explicit Channel(Design& design) : design(design) {}
        void ring() { async_request_update(); }
        void update() override { design.turn(); }
    } channel;
    static constexpr unsigned REQUESTS = 8, PERIOD = 2'000;
    unsigned cycles = 0;
    std::atomic<bool> is_asked{false};
    std::thread host{[this] {
        for (unsigned i = 0; i < REQUESTS; ++i) {
            while (!is_asked) std::this_thread::yield();
            channel.ring();
            is_asked = false;
        }
    }};

    SC_HAS_PROCESS(Remote);
    Remote(sc_module_name, Design& design) : channel(design) {
        SC_METHOD(ask);
        sensitive << design.clock.posedge_event();
    }
    ~Remote() override { host.join(); }
    void ask() {
        if (++cycles % PERIOD != 0 || cycles > REQUESTS * PERIOD) return;
        is_asked = true;
        while (is_asked) {
        }
    }
};

// Only SystemC 2 lets a model add a trace file of its own, and only SystemC 3 has stage callbacks.
#if SC_VERSION_MAJOR == 2
struct Tracer : sc_trace_file {
    Design& design;
    explicit Tracer(Design& design) : design(design) {}
    void cycle(bool) override { design.turn_sometimes(); }

#define PLAIN(type)                                                                                \
    void trace(const type&, const std::string&) override {}
#define SIZED(type)                                                                                \
    void trace(const type&, const std::string&, int) override {}
    // clang-format off
    PLAIN(sc_event) PLAIN(sc_time) PLAIN(bool) PLAIN(sc_bit) PLAIN(sc_logic) PLAIN(float)
    PLAIN(double) PLAIN(sc_int_base) PLAIN(sc_uint_base) PLAIN(sc_signed) PLAIN(sc_unsigned)
    PLAIN(sc_fxval) PLAIN(sc_fxval_fast) PLAIN(sc_fxnum) PLAIN(sc_fxnum_fast) PLAIN(sc_bv_base)
    PLAIN(sc_lv_base) SIZED(unsigned char) SIZED(unsigned short) SIZED(unsigned)
    SIZED(unsigned long) SIZED(char) SIZED(short) SIZED(int) SIZED(long) SIZED(int64) SIZED(uint64)
    void trace(const unsigned&, const std::string&, const char**) override {}
    // clang-format on
    void write_comment(const std::string&) override {}
    void set_time_unit(double, sc_time_unit) override {}
};
#else
struct Callback : sc_stage_callback_if {
    Design& design;
    Callback(Design& design, sc_stage stage, const char* phase) : design(design) {
        sc_register_stage_callback(*this, stage);
        design.run(phase);
        sc_unregister_stage_callback(*this, stage);
    }
    void stage_callback(const sc_stage&) override { design.turn_sometimes(); }
};
#endif

int sc_main(int, char*[]) {
    Design design;
    for (unsigned i = 0; i < CELLS; ++i) new Cell(sc_gen_unique_name("cell"), design, i);
    Remote remote("remote", design);
    design.run("asynchronous");
#if SC_VERSION_MAJOR == 2
    Tracer tracer(design);
    sc_get_curr_simcontext()->add_trace_file(&tracer);
    design.run("traced");
    sc_get_curr_simcontext()->remove_trace_file(&tracer);
#else
    Callback(design, SC_POST_UPDATE, "after updates");
    Callback(design, SC_PRE_TIMESTEP, "before time steps");
#endif
    design.run("alone");
    return 0;
}
