// Models often poll a plain flag that a signal handler sets. That works natively because wait is a
// call, so a loop that waits in place must still see it.
#include <csignal>
#include <iostream>
#include <sys/time.h>
#include <systemc>
using namespace sc_core;

bool is_interrupted;

struct Core : sc_module {
    unsigned table[16] = {}, *cursor = table, state = 1;
    SC_CTOR(Core) { SC_THREAD(run); }
    void run() {
        std::signal(SIGALRM, [](int) { is_interrupted = true; });
        const itimerval soon{{0, 0}, {0, 20000}};
        setitimer(ITIMER_REAL, &soon, nullptr);
        while (!is_interrupted) {
            state = state * 33 + cursor[state >> 7 & 15];
            wait(1, SC_PS);
        }
        std::cout << "interrupted\n";
    }
};

int sc_main(int, char*[]) {
    Core core("core");
    sc_start();
    return 0;
}
