// What the files of the model know of one another. Only main.cpp includes SystemC's headers, so
// that the others are quick to compile again.
#pragma once

struct Shape {
    virtual ~Shape() = default;
    virtual unsigned area(unsigned side) { return side; }
    virtual void check(unsigned) {}
};

struct Coloured {
    virtual ~Coloured() = default;
    unsigned colour = 5;
};

Shape* make_shape();
unsigned mix(unsigned sum, unsigned round);
void greet();
extern void (*const audit)(unsigned round);
// In gcc.cpp, which has no bitcode.
unsigned peek(unsigned* word);

extern const unsigned weights[2];
extern unsigned first, second;
extern unsigned scratch[1 << 16];
// Constants that point far outside `scratch`, though what is added to them leads back into it.
extern unsigned* const biased[4];
extern const unsigned biases[4];
