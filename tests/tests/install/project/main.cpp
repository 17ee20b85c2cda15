#include "counter.h"
#include <cstdio>

// In place of SystemC's header, which takes seconds to compile.
namespace sc_core {
void sc_start();
}
extern "C" const char* c_compiler();

extern "C" int sc_main(int, char*[]) {
    unsigned sum = 0;
    make_counter(sum);
    sc_core::sc_start();
    std::printf("sum %u, C by %s\n", sum, c_compiler());
    return 0;
}
