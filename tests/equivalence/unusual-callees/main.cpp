// Callees behave the same however they are reached: with setjmp, computed goto, variable arguments,
// alloca, assembly labels, a return address, a wider instruction set, or unusual argument types.
#include "callees.h"
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Unit : virtual sc_interface {
    virtual unsigned execute(unsigned operation, unsigned x) = 0;
};

struct Alu : sc_module, Unit {
    unsigned char code[5] = {1, 2, 2, 1, 0};
    Block block{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
    long double precise = 1;
    SC_CTOR(Alu) {}
    unsigned execute(unsigned operation, unsigned x) override {
        switch (operation) {
        case 0:
            return checked(x);
        case 1:
            return interpret(code + x % 3, x);
        case 2:
            return sum("udpuuuuud", x, 0.5, Pair{1, x}, 1u, 2u, 3u, 4u, 5u, x * 1.5);
        case 3:
            return scratch(64 + x % 200, x) + scratch(512, x);
        case 4:
            return at_least(x % 100, 30) + at_least(x % 50, 20) * is_odd(x);
        case 5: {
            const void* first = call_site();
            return first != call_site();
        }
        case 6:
            block.words[x % 12] ^= mix(rotate(block, {0.75f, x}));
            return mix(block);
        default:
            precise = extended(precise, x);
            return (precise - 1) * 0x1p60L;
        }
    }
};

struct Cpu : sc_module {
    sc_port<Unit> unit{"unit"};
    unsigned hashes[8] = {};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    template <unsigned... Operations> void execute(unsigned x) {
        ((hashes[Operations] = hashes[Operations] * 31 + unit->execute(Operations, x)), ...);
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            execute<0, 1, 2, 3, 4, 5, 6, 7>(i);
            if (i % 1000 == 0) wait(1, SC_US);
        }
        for (unsigned hash : hashes) std::cout << hash << '\n';
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Alu alu("alu");
    cpu.unit(alu);
    sc_start();
    return 0;
}
