// Arithmetic gives the same bits when its arguments turn out to be constant. Folding a * b + c must
// not fuse it. glibc's sinf and powf differ on these arguments from the rounded double functions,
// and powf differs from a multiplication or a square root.
#include "maths.h"
#include <systemc>
#include <cstring>
#include <iostream>
using namespace sc_core;

struct Sink : virtual sc_interface {
    virtual void show(double value) = 0;
    virtual void add(float value) = 0;
};
struct Log : sc_module, Sink {
    unsigned hash = 0;
    SC_CTOR(Log) {}
    void show(double value) override { std::cout << std::hexfloat << value << '\n'; }
    void add(float value) override {
        unsigned bits;
        std::memcpy(&bits, &value, sizeof bits);
        hash = hash * 31 + bits;
    }
};

struct Dsp : sc_module {
    sc_port<Sink> log{"log"};
    float phase = 0.1875f;
    SC_CTOR(Dsp) { SC_THREAD(run); }
    void show_constants() {
        log->show(multiply_add(1 + 0x1p-30, 1 + 0x1p-30, -(1 + 0x1p-29)));
        log->show(multiply_add(0.1, 10, -1));
        log->show(multiply_subtract(1 + 0x1p-13f, 1 + 0x1p-13f, 1 + 0x1p-12f));
        log->show(sine(0.171875f));
        log->show(sine(phase));
        log->show(power(32.9375f, 1.75f));
        log->show(power(43.515625f, 1.75f));
    }
    void run() {
        for (unsigned i = 1; i <= 20000; ++i) {
            const float x = 1 + i / 64.0f;
            log->add(multiply_add(0.1, 10, -1));
            log->add(sine(0.21875f));
            log->add(power(51.9375f, 1.75f));
            log->add(power(x, 2));
            log->add(power(x, 0.5f));
            log->add(power(x, -1));
            log->add(power(8, x / 16));
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 10000 == 0) show_constants();
        }
    }
};

int sc_main(int, char*[]) {
    Dsp dsp("dsp");
    Log log("log");
    dsp.log(log);
    sc_start();
    std::cout << log.hash << '\n';
    return 0;
}
