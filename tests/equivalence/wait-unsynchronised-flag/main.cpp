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
        poll<0>();
        poll<15>();
    }
    // Waits when none of the bits of `MASK` is set in a count of the iterations.
    template <unsigned MASK> void poll() {
        is_interrupted = false;
        const itimerval soon{{0, 0}, {0, 20000}};
        setitimer(ITIMER_REAL, &soon, nullptr);
        for (unsigned count = 0; !is_interrupted; ++count) {
            state = state * 33 + cursor[state >> 7 & 15];
            state ^= state >> 11 ^ cursor[state >> 3 & 15];
            state += state << 5 ^ cursor[state >> 19 & 15];
            if ((count & MASK) == 0) wait(1, SC_PS);
        }
        std::cout << "interrupted\n";
    }
};

int sc_main(int, char*[]) {
    Core core("core");
    sc_start();
    return 0;
}
