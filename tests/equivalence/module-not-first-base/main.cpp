// Processes and transport calls get the right `this` when sc_module is a later base or a virtual
// base, and when one intermediate class has a different layout in two complete objects.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Stats {
    unsigned hash = 0, pad[7] = {};
    virtual ~Stats() = default;
};
struct Config {
    unsigned gain = 1;
};
struct ReadIf : virtual sc_interface {
    virtual unsigned read(unsigned addr) = 0;
};

struct Memory : Stats, sc_module, virtual Config, ReadIf {
    SC_CTOR(Memory) { gain = 3; }
    unsigned read(unsigned addr) override { return hash += addr * gain; }
};

struct Engine : Stats, sc_module, virtual Config {
    sc_port<ReadIf> port{"port"};
    SC_CTOR(Engine) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            if (i == 100123 || i == 190456) gain += 2;
            hash = hash * 31 + port->read(i) * gain;
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 100000 == 0) std::cout << name() << ' ' << hash << " gain " << gain << '\n';
        }
    }
};

struct Wide {
    virtual ~Wide() = default;
    unsigned filler[33] = {};
};
struct WideEngine : Wide, Engine {
    unsigned tail[5] = {91, 92, 93, 94, 95};
    explicit WideEngine(sc_module_name n) : Engine(n) { gain = 50; }
};

struct Named : virtual sc_module {
    unsigned period = 30;
};
struct Timed : virtual sc_module {
    unsigned ticks = 0;
};
struct Diamond : Stats, Named, Timed {
    explicit Diamond(sc_module_name n) : sc_module(n) {
        sc_spawn([this] { run(); }, "run");
    }
    void run() {
        for (; ticks < 5; ++ticks) wait(period, SC_US);
        std::cout << name() << ' ' << ticks << " at " << sc_time_stamp() << '\n';
    }
};

int sc_main(int, char*[]) {
    Memory memory("memory");
    Engine plain("plain");
    WideEngine wide("wide");
    Diamond diamond("diamond");
    plain.port(memory);
    wide.port(memory);
    sc_start();
    std::cout << "memory " << memory.hash << '\n';
    return 0;
}
