// Processes and sc_main share the thread_local variables of the simulation thread,
// while a host thread running the same function gets fresh ones.
#include <systemc>
#include <iostream>
#include <thread>
using namespace sc_core;

thread_local unsigned total = 5;
extern thread_local unsigned stride;

struct Log {
    unsigned entries = 0;
    Log() { std::cout << "log opened\n"; }
    ~Log() { std::cout << "log closed after " << entries << '\n'; }
};

unsigned record(unsigned x) {
    thread_local Log log;
    ++log.entries;
    return total += x * stride;
}

struct Cpu : sc_module {
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            record(i);
            if (i == 100123 || i == 190456) {
                unsigned fresh = 0;
                std::thread([&fresh] { fresh = record(2); }).join();
                std::cout << "host thread " << fresh << ", simulation " << total << '\n';
            }
            if (i % 1000 == 0) wait(1, SC_US);
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    total = 1000;
    stride = 2;
    sc_start(120, SC_US);
    stride = 9;
    sc_start();
    std::cout << "total " << record(0) << '\n';
    return 0;
}
