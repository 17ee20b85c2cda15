// sc_start may be called from another host thread, so an SC_THREAD can move at a wait. A
// thread_local's address must not be kept across one.
#include <systemc>
#include <cstdio>
#include <thread>
using namespace sc_core;

thread_local unsigned calls;

struct Count : virtual sc_interface {
    virtual unsigned next() = 0;
};
struct Counter : sc_module, Count {
    SC_CTOR(Counter) {}
    unsigned next() override { return ++calls; }
};
struct Cpu : sc_module {
    sc_port<Count> counter{"counter"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        std::printf("on the main thread: %u (expected 1)\n", counter->next());
        wait(15, SC_NS);
        std::printf("on a worker: %u (expected 1)\n", counter->next());
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Counter counter("counter");
    cpu.counter(counter);
    sc_start(10, SC_NS);
    std::thread([] { sc_start(10, SC_NS); }).join();
    return 0;
}
