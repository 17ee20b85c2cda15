// Runs until the report says what the first argument does, or for the second's seconds, and then
// prints what it could see of Tweto. Its one busy thread never waits.
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/wait.h>
#include <systemc>
#include <unistd.h>
using namespace sc_core;

std::string awaited;
double seconds;
volatile std::sig_atomic_t signals;

struct Adder : virtual sc_interface {
    virtual void add(unsigned) = 0;
};

struct Sum : sc_module, Adder {
    unsigned total = 0;
    SC_CTOR(Sum) {}
    void add(unsigned amount) override { total += amount; }
};

[[gnu::noinline]] bool is_over() {
    static const auto start = std::chrono::steady_clock::now();
    std::stringstream report;
    report << std::ifstream(std::getenv("TWETO_REPORT")).rdbuf();
    return report.str().find(awaited) != std::string::npos ||
           std::chrono::steady_clock::now() - start > std::chrono::duration<double>(seconds);
}

struct Driver : sc_module {
    sc_port<Adder> adder{"adder"};
    unsigned sent = 0;
    SC_CTOR(Driver) { SC_THREAD(run); }
    void run() {
        for (unsigned step = 1, rounds_left = 3; rounds_left > 0; ++step) {
            adder->add(step);
            sent += step;
            if (step % 100000 == 0) rounds_left -= is_over();
        }
    }
};

int sc_main(int, char** arguments) {
    awaited = arguments[1];
    seconds = std::stod(arguments[2]);
    std::signal(SIGCHLD, [](int) { signals = signals + 1; });
    int ends[2];
    if (pipe(ends) != 0) return 1;
    std::vector<std::string> ballast(std::getenv("LARGE_HEAP") ? 2000 : 0, std::string(50000, 'x'));
    Sum sum("sum");
    Driver driver("driver");
    driver.adder(sum);
    sc_start();

    char byte;
    close(ends[1]);
    const std::filesystem::directory_iterator threads("/proc/self/task");
    std::printf("right %d, childless %d, signals %d, threads %td, pipe %zd\n",
                sum.total == driver.sent, waitpid(-1, nullptr, WNOHANG) < 0 && errno == ECHILD,
                signals, std::distance(threads, {}), read(ends[0], &byte, 1));
    return 0;
}
