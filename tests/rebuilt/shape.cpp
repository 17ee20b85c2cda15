#include "parts.h"

namespace {

struct Padding {
    virtual ~Padding() = default;
    unsigned words[2] = {};
};

struct Square : Shape, Padding, Coloured {
    // Too rare to be specialised. Its caller knows that it cannot throw.
    void check(unsigned round) override {
        if (round > 400000) ++colour;
    }
};

} // namespace

Shape* make_shape() { return new Square; }
