#include "dma.h"
#include <algorithm>
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

Dma::Dma(sc_module_name name, const Config& config)
    : Peripheral(name, 4, config.latency), cycle(config.clock.period()), buffer(config.burst) {
    SC_THREAD(run);
    SC_METHOD(drive_irq);
    sensitive << changed;
}

uint32_t Dma::read(uint64_t offset) {
    const uint32_t registers[] = {source, destination, length, control, status};
    return offset <= STATUS ? registers[offset / 4] : 0;
}

void Dma::write(uint64_t offset, uint32_t value) {
    if (offset == STATUS) status &= ~(value & (DONE | FAILED));
    if (offset == CONTROL) control = value & INTERRUPT;
    if (!(status & BUSY)) {
        if (offset == SOURCE) source = value;
        if (offset == DESTINATION) destination = value;
        if (offset == LENGTH) length = value;
        if (offset == CONTROL && (value & START)) status = BUSY;
    }
    changed.notify();
}

void Dma::run() {
    while (true) {
        while (!(status & BUSY)) wait(changed);
        keeper.reset();
        bool is_complete = copy();
        keeper.sync();
        status = is_complete ? DONE : DONE | FAILED;
        changed.notify();
    }
}

bool Dma::copy() {
    while (length != 0) {
        unsigned count = std::min<size_t>(length, buffer.size());
        if (!access(tlm::TLM_READ_COMMAND, source, count) ||
            !access(tlm::TLM_WRITE_COMMAND, destination, count))
            return false;
        source += count;
        destination += count;
        length -= count;
        keeper.inc(sc_time::from_value(cycle.value() * ((count + 3) / 4)));
        if (keeper.need_sync()) keeper.sync();
    }
    return true;
}

bool Dma::access(tlm::tlm_command command, uint32_t address, unsigned count) {
    tlm::tlm_generic_payload payload;
    prepare(payload, command, address, buffer.data(), count);
    sc_time delay = keeper.get_local_time();
    bus->b_transport(payload, delay);
    keeper.set(delay);
    return payload.is_response_ok();
}

void Dma::drive_irq() { irq = (control & INTERRUPT) && (status & DONE); }

TWETO_MODEL(dma, Dma) {
    using Config = Dma::Config;
    model.summary("Copies memory and interrupts when it is done");
    model.parameter("clock", &Config::clock, "It moves four bytes in each cycle");
    model.parameter("burst", &Config::burst, "The longest transaction")
        .size()
        .at_least(1)
        .at_most(1 << 16);
    model.parameter("latency", &Config::latency, "The time that an access takes");
    model.target("in", &Dma::in).span(0x1000);
    model.initiator("bus", &Dma::bus, "Where it copies");
    model.output("irq", &Dma::irq, "High while done, if enabled");
}

} // namespace tweto::models
