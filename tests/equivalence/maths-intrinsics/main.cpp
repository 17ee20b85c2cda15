// These builtins give llvm.sin and llvm.pow, as sinf and powf do under -fno-math-errno. LLVM would
// evaluate them in double precision, and so round differently from the C library.
#include <cmath>
#include <cstdio>
#include <systemc>
using namespace sc_core;

struct Maths : virtual sc_interface {
    virtual float sine(float x) = 0;
    virtual float power(float x, float y) = 0;
};

struct Unit : sc_module, Maths {
    SC_CTOR(Unit) {}
    float sine(float x) override { return __builtin_elementwise_sin(x); }
    float power(float x, float y) override { return __builtin_elementwise_pow(x, y); }
};

struct Dsp : sc_module {
    sc_port<Maths> unit{"unit"};
    SC_CTOR(Dsp) { SC_THREAD(run); }
    void run() { std::printf("%a %a\n", unit->sine(0.171875f), unit->power(32.9375f, 1.75f)); }
};

int sc_main(int, char*[]) {
    Dsp dsp("dsp");
    Unit unit("unit");
    dsp.unit(unit);
    sc_start();
    return 0;
}
