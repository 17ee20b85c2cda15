// A model of a floating-point unit sets the host's modes and reads its flags, around operations
// whose operands become constant only when the call through the port is inlined.
#include <cfenv>
#include <cfloat>
#include <cstdio>
#include <systemc>
#include <xmmintrin.h>
using namespace sc_core;

struct Arithmetic : virtual sc_interface {
    virtual double divide(double a, double b) = 0;
    virtual double subtract(double a, double b) = 0;
    virtual float narrow(double a) = 0;
};

struct Fpu : sc_module, Arithmetic {
    SC_CTOR(Fpu) {}
    double divide(double a, double b) override { return a / b; }
    double subtract(double a, double b) override { return a - b; }
    float narrow(double a) override { return a; }
};

struct Core : sc_module {
    sc_port<Arithmetic> fpu{"fpu"};
    SC_CTOR(Core) { SC_THREAD(run); }

    void compute() {
        std::printf("%a %a", fpu->divide(1, 10), fpu->subtract(2, 2));
        std::printf(" %a %a\n", fpu->narrow(0.1), fpu->divide(DBL_MIN, 4));
    }

    void run() {
        for (int mode : {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
            std::fesetround(mode);
            compute();
        }
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
        compute();
        _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);

        // Only the flags are of interest, so nothing uses the results.
        std::feclearexcept(FE_ALL_EXCEPT);
        fpu->divide(1, 0);
        std::printf("flags %#x\n", std::fetestexcept(FE_ALL_EXCEPT));
        fpu->narrow(1e300);
        std::printf("flags %#x\n", std::fetestexcept(FE_ALL_EXCEPT));
    }
};

int sc_main(int, char*[]) {
    Core core("core");
    Fpu fpu("fpu");
    core.fpu(fpu);
    sc_start();
    return 0;
}
