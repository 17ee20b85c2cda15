// The part of the platform that needs no SystemC, and so is quick to build in many ways.
#pragma once

#define EXPORTED __attribute__((visibility("default")))

struct EXPORTED Device {
    virtual ~Device() = default;
    virtual void write(unsigned value) = 0;
    virtual unsigned sum() const = 0;
};

struct EXPORTED Mixer {
    virtual unsigned apply(unsigned sum, unsigned value) const;
};

EXPORTED unsigned mix(const Mixer& mixer, unsigned sum, unsigned value);

extern "C" EXPORTED Device* make_device();
