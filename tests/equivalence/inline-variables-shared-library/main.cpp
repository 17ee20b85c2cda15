// Inline variables, template statics and statics of inline functions have one copy across the
// program and its library. Hidden-visibility variables have one copy in each.
#include "shared.h"
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Counter : sc_module {
    SC_CTOR(Counter) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123 || i == 190456) library_retune();
            hash = hash * 31 + gain * ticket() + Tally<int>::bias;
            hash ^= library_ticket();
            Tally<long>::bias += 1;
            local_count += 1;
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0) std::cout << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Counter counter("counter");
    sc_start();
    std::cout << "program " << gain << ' ' << Tally<long>::bias << ' ' << local_count << '\n';
    library_print();
    return 0;
}
