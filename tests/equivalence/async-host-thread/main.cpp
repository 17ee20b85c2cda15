// A host thread rewrites a plain field, calls async_request_update and then sets an atomic flag.
// The spinning process sees the flag and the field, and update() runs in that same delta cycle.
#include <systemc>
#include <atomic>
#include <iostream>
#include <thread>
using namespace sc_core;

struct Doorbell : sc_prim_channel {
    sc_event rung;
    unsigned message = 0, value = 0;
    void post(unsigned m) {
        message = m;
        async_request_update();
    }
    void update() override {
        value = message;
        rung.notify(SC_ZERO_TIME);
    }
};

struct Cpu : sc_module {
    Doorbell bell;
    std::atomic<unsigned> asked{0}, answered{0};
    unsigned gain = 3;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void host() {
        for (unsigned round = 1; round <= 2; ++round) {
            while (asked.load(std::memory_order_acquire) != round) std::this_thread::yield();
            gain += 10;
            bell.post(round * 1000);
            answered.store(round, std::memory_order_release);
        }
    }
    void run() {
        for (unsigned i = 1, hash = 0, round = 0; i <= 200000; ++i) {
            if (i == 100123 || i == 190456) {
                asked.store(++round, std::memory_order_release);
                while (answered.load(std::memory_order_acquire) != round) {
                }
                std::cout << "gain " << gain << " bell before " << bell.value;
                wait(sc_time(1, SC_NS), bell.rung);
                std::cout << " after " << bell.value << " at " << sc_time_stamp() << '\n';
            }
            hash = hash * 31 + i * gain + bell.value;
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0) std::cout << hash << " delta " << sc_delta_count() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    std::thread host(&Cpu::host, &cpu);
    sc_start();
    host.join();
    return 0;
}
