// Models often poll a plain flag that a signal handler sets. That works natively because wait is a
// call, so a loop that waits in place must still see it. A volatile or atomic flag must be seen
// even if the loop's wait never comes.
#include <atomic>
#include <csignal>
#include <iostream>
#include <sys/time.h>
#include <systemc>
using namespace sc_core;

bool plain_flag;
volatile std::sig_atomic_t volatile_flag;
std::atomic<bool> atomic_flag;

struct Core : sc_module {
    unsigned table[16] = {}, *cursor = table, state = 1;
    SC_CTOR(Core) { SC_THREAD(run); }
    void run() {
        std::signal(SIGALRM, [](int) { plain_flag = true, volatile_flag = 1, atomic_flag = true; });
        auto plain = [] { return plain_flag; };
        auto never = [this](unsigned) { return table[state & 15] != 0; };
        poll(plain, [](unsigned) { return true; });
        poll(plain, [](unsigned count) { return count % 16 == 0; });
        poll([] { return volatile_flag != 0; }, never);
        poll([] { return atomic_flag.load(); }, never);
        poll([] { return atomic_flag.load(std::memory_order_relaxed); }, never);
    }
    template <class Flag, class Due> void poll(Flag is_interrupted, Due is_due) {
        plain_flag = false, volatile_flag = 0, atomic_flag = false;
        const itimerval soon{{0, 0}, {0, 20000}};
        setitimer(ITIMER_REAL, &soon, nullptr);
        for (unsigned count = 0; !is_interrupted(); ++count) {
            state = state * 33 + cursor[state >> 7 & 15];
            state ^= state >> 11 ^ cursor[state >> 3 & 15];
            state += state << 5 ^ cursor[state >> 19 & 15];
            if (is_due(count)) wait(1, SC_PS);
        }
        std::cout << "interrupted\n";
    }
};

int sc_main(int, char*[]) {
    Core core("core");
    sc_start();
    return 0;
}
