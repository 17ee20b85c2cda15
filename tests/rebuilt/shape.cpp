#include "parts.h"
#include <cstdio>

namespace {

struct Padding {
    virtual ~Padding() = default;
    unsigned words[2] = {};
};

struct Square : Shape, Padding, Coloured {
    // Its assembly keeps it native.
    void check(unsigned round) override {
        if (round == 100000) std::puts("checked");
        asm volatile("" : : "r"(round));
    }
};

} // namespace

Shape* make_shape() { return new Square; }
