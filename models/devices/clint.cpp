#include "clint.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

Clint::Clint(sc_module_name name, const Config& config)
    : Peripheral(name, 4, config.latency), software("software", config.harts),
      timer("timer", config.harts), tick(config.clock.period()), msip(config.harts),
      mtimecmp(config.harts) {
    SC_METHOD(drive_outputs);
    sensitive << changed;
}

uint32_t Clint::read(uint64_t offset) {
    unsigned shift = offset % 8 * 8;
    if (offset / 4 < msip.size()) return msip[offset / 4];
    if (uint64_t hart = (offset - MTIMECMP) / 8; hart < mtimecmp.size())
        return mtimecmp[hart] >> shift;
    return offset / 8 == MTIME / 8 ? mtime() >> shift : 0;
}

void Clint::write(uint64_t offset, uint32_t value) {
    auto with_half = [&, shift = offset % 8 * 8](uint64_t old) {
        return (old & ~(0xffffffffull << shift)) | uint64_t(value) << shift;
    };
    if (offset / 4 < msip.size()) {
        msip[offset / 4] = value & 1;
    } else if (uint64_t hart = (offset - MTIMECMP) / 8; hart < mtimecmp.size()) {
        mtimecmp[hart] = with_half(mtimecmp[hart]);
    } else if (offset / 8 == MTIME / 8) {
        mtime_at_reset = with_half(mtime()) - ticks();
        shared_time.set(mtime());
    }
    changed.notify();
}

void Clint::drive_outputs() {
    // A deadline beyond the kernel's last time never comes.
    uint64_t reachable = sc_max_time().value() / tick.value() - ticks();
    for (size_t hart = 0; hart < msip.size(); ++hart) {
        software[hart] = msip[hart];
        timer[hart] = mtime() >= mtimecmp[hart];
        uint64_t left = mtimecmp[hart] - mtime();
        if (mtime() < mtimecmp[hart] && left < reachable)
            changed.notify(sc_time::from_value((ticks() + left) * tick.value()) - sc_time_stamp());
    }
}

TWETO_MODEL(clint, Clint) {
    using Config = Clint::Config;
    model.summary("The RISC-V timer and software interrupts");
    model.parameter("harts", &Config::harts, "How many cores it serves").at_least(1).at_most(4095);
    model.parameter("clock", &Config::clock, "The rate of mtime");
    model.parameter("latency", &Config::latency, "The time that an access takes");
    model.target("in", &Clint::in).span(0x10000);
    model.output("software", &Clint::software, "One for each hart").count("harts");
    model.output("timer", &Clint::timer, "One for each hart").count("harts");
}

} // namespace tweto::models
