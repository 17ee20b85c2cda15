// A device that does a chore before each write.
#pragma once
#include "device.h"

template <class Chore> struct Busy final : Device {
    Mixer mixer;
    Chore chore;
    unsigned total = 0;
    void write(unsigned value) override { total = mix(mixer, total, chore(value)); }
    unsigned sum() const override { return total; }
};
