// An optimiser that inherited an ignored SIGCHLD could not wait for its linker.
#include <systemc>
#include <csignal>
#include <cstdio>
using namespace sc_core;

struct Cpu : sc_module {
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() { wait(1, SC_NS), std::puts("done"); }
};

int sc_main(int, char*[]) {
    std::signal(SIGCHLD, SIG_IGN); // As a model does that starts an xterm and never reaps it.
    Cpu cpu("cpu");
    sc_start();
    return 0;
}
