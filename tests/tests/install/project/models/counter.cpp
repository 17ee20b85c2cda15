#include "counter.h"
#include "step.h"
#include <systemc>

namespace {

// clang warns that this is not used, and g++ does not.
constexpr int SPARE = 0;

struct Counter : sc_core::sc_module {
    unsigned& sum;
    SC_HAS_PROCESS(Counter);
    Counter(sc_core::sc_module_name, unsigned& sum) : sum(sum) { SC_THREAD(run); }
    void run() {
        for (int i = 0; i < 10; ++i, wait(1, sc_core::SC_NS)) sum += STEP;
    }
};

} // namespace

void make_counter(unsigned& sum) { static Counter counter("counter", sum); }
