// The call site here is counted only if a plain call from another file is followed.
#include "device.h"

#ifndef FACTOR
#define FACTOR 31
#endif

unsigned Mixer::apply(unsigned sum, unsigned value) const { return sum * FACTOR + value; }

[[gnu::noinline]] unsigned mix(const Mixer& mixer, unsigned sum, unsigned value) {
    return mixer.apply(sum, value);
}
