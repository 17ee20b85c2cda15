// A division whose divisor becomes a constant zero still traps, after all that comes before it.
#include <csignal>
#include <cstdio>
#include <systemc>
#include <unistd.h>
using namespace sc_core;

struct Divider : virtual sc_interface {
    virtual int divide(int a, int b) = 0;
};

struct Unit : sc_module, Divider {
    SC_CTOR(Unit) {}
    int divide(int a, int b) override { return a / b; }
};

struct Core : sc_module {
    sc_port<Divider> unit{"unit"};
    SC_CTOR(Core) { SC_THREAD(run); }
    void run() {
        std::printf("%d\n", unit->divide(7, -1));
        std::fflush(stdout);
        std::printf("%d\n", unit->divide(7, 0));
    }
};

int sc_main(int, char*[]) {
    std::signal(SIGFPE, [](int) { _exit(3); });
    Core core("core");
    Unit unit("unit");
    core.unit(unit);
    sc_start();
    return 0;
}
