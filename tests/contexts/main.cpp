// Makes one simulation context after another. It destroys some, and goes back to others, in which
// threads are suspended in specialised code and methods are due.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <cstdio>
#include <cstdlib>
#include <systemc>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <utility>
using namespace sc_core;

struct Design : sc_module {
    tlm_utils::simple_initiator_socket<Design> out{"out"};
    tlm_utils::simple_target_socket<Design> in{"in"};
    sc_clock clock{"clock", 10, SC_NS};
    sc_signal<unsigned> count{"count"};
    sc_event later;
    unsigned hash;

    SC_HAS_PROCESS(Design);
    Design(sc_module_name, unsigned seed) : hash(seed) {
        in.register_b_transport(this, &Design::access);
        out.bind(in);
        SC_THREAD(issue);
        SC_THREAD(follow);
        SC_METHOD(tick);
        sensitive << clock.posedge_event();
    }

    void mix(std::uint64_t value) { hash = hash * 31 + value + sc_time_stamp().value(); }
    void access(tlm::tlm_generic_payload& payload, sc_time&) { mix(payload.get_address()); }

    void tick() {
        count.write(count.read() + 1);
        later.notify(3, SC_NS);
    }

    void issue() {
        sc_spawn_options options;
        options.spawn_method();
        options.set_sensitivity(&later);
        sc_spawn([this] { mix(sc_delta_count()); }, "spawned", &options);
        for (unsigned round = 0;; ++round) {
            tlm::tlm_generic_payload payload;
            sc_time delay;
            payload.set_address(round);
            out->b_transport(payload, delay);
            wait(1, SC_NS);
        }
    }

    void follow() {
        for (;; wait(later)) {
            mix(count.read());
            if (count.read() % 16 == 0) sc_spawn([this] { wait(2, SC_NS), mix(1); });
        }
    }
};

struct Simulation {
    sc_simcontext* context = nullptr;
    Design* design = nullptr;

    void make(unsigned seed) {
        sc_curr_simcontext = sc_default_global_context = context = new sc_simcontext;
        design = new Design("design", seed);
    }

    void run(bool by_sc_start = true) {
        sc_curr_simcontext = context;
        const sc_time length(1005, SC_NS);
        by_sc_start ? sc_start(length) : context->simulate(length);
        std::printf("%08x %llu\n", design->hash, sc_delta_count());
    }
};

int sc_main(int, char* argv[]) {
    std::vector<Simulation> all(std::atoi(argv[1]));
    for (std::size_t index = 0; index < all.size(); ++index) {
        all[index].make(index);
        all[index].run();
        if (index > 0) all[0].run(index % 2);
        if (index > 1 && all[index - 1].context) all[index - 1].run();
        all[index].run();
        if (index % 3 == 2) delete std::exchange(all[index].context, nullptr);
    }
    return 0;
}
