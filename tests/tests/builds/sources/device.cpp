#include "device.h"

namespace {

struct Accumulator final : Device {
    Mixer mixer;
    unsigned total = 0;
    void write(unsigned value) override { total = mix(mixer, total, value); }
    unsigned sum() const override { return total; }
};

} // namespace

Device* make_device() { return new Accumulator; }
