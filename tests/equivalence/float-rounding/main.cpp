// On baseline x86-64 each operation rounds separately and in source order: no fused multiply-add,
// reassociation or reciprocal, and signed zeros, NaNs and subnormals survive.
#include <systemc>
#include <cmath>
#include <iostream>
using namespace sc_core;

struct Dsp : sc_module {
    double gain = 1 + 0x1p-30, bias = -(1 + 0x1p-29), divisor = 3, big = 0x1p53, zero = 0;
    double tiny = 0x1p-1060;
    float taps[64];
    SC_CTOR(Dsp) {
        for (int i = 0; i < 64; ++i) taps[i] = (i % 2 ? -1e6f : 1e6f) / (i + 1);
        SC_THREAD(run);
    }
    double multiply_add(double x) const { return x * gain + bias; }
    float dot(float x) const {
        float sum = 0;
        for (float tap : taps) sum += tap * x;
        return sum;
    }
    void run() {
        double fused = 0, absorbed = 0, quotient = 0, dots = 0;
        for (int i = 1; i <= 200000; ++i) {
            if (i == 100123) divisor = 7;
            if (i == 190456) big = 0x1p55;
            fused += multiply_add(1 + 0x1p-30 * (i % 4));
            absorbed += std::fabs((i + 0.25 + big) - big - i);
            quotient +=
                i / divisor * divisor - i + (i / divisor - std::floor(i / divisor) < 1 / divisor);
            dots += dot(1 + i % 97 * 0.01f);
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 100000 == 0)
                std::cout << std::hexfloat << fused << ' ' << absorbed << ' ' << quotient << ' '
                          << dots << '\n';
        }
        std::cout << "residue " << multiply_add(gain) << " zero " << -dots * zero << ' '
                  << -zero + zero << " nan " << std::isnan(HUGE_VAL * zero) << " subnormal "
                  << tiny / 4 << '\n';
    }
};

int sc_main(int, char*[]) {
    Dsp dsp("dsp");
    sc_start();
    return 0;
}
