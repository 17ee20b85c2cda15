// Spawned processes that share a closure type keep their own captures, whether they are spawned
// during elaboration or later, when a new one may reuse the storage of one that has finished.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Pool : sc_module {
    unsigned total = 0, pulses = 0;
    sc_event pulse;
    SC_CTOR(Pool) {
        launch("early_a", 3);
        launch("early_b", 5);
        SC_THREAD(manage);
    }
    sc_process_handle launch(const char* label, unsigned gain) {
        auto job = [this, gain, hash = 0u]() mutable {
            for (unsigned i = 1; i <= 50000; ++i) {
                hash = hash * 31 + i * gain;
                if (i % 500 != 0) continue;
                total = total * 7 + gain;
                pulse.notify(SC_ZERO_TIME);
                wait(gain, SC_NS);
            }
            std::cout << sc_get_current_process_handle().name() << ' ' << hash << " at "
                      << sc_time_stamp() << '\n';
        };
        return sc_spawn(job, label);
    }
    void manage() {
        wait(601, SC_NS);
        sc_spawn_options options;
        options.spawn_method();
        options.dont_initialize();
        options.set_sensitivity(&pulse);
        sc_spawn([this, n = 0u]() mutable { pulses += ++n; }, "watcher", &options);
        wait(launch("late_a", 7).terminated_event());
        wait(launch("late_b", 11).terminated_event());
        unsigned left = 0, right = 0;
        SC_FORK
        sc_spawn([&] {
            wait(4, SC_NS);
            left = total;
        }),
            sc_spawn([&] {
                wait(2, SC_NS);
                right = ++total + pulses;
            }) SC_JOIN std::cout
                << left << ' ' << right << " at " << sc_time_stamp() << '\n';
    }
};

int sc_main(int, char*[]) {
    Pool pool("pool");
    sc_start();
    std::cout << "pulses " << pool.pulses << " delta " << sc_delta_count() << '\n';
    return 0;
}
