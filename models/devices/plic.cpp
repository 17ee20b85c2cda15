#include "plic.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

Plic::Plic(sc_module_name name, const Config& config)
    : Peripheral(name, 4, config.latency), source("source", config.sources),
      context("context", config.contexts), priorities(config.sources + 1),
      contexts(config.contexts) {
    SC_METHOD(drive_outputs);
    sensitive << changed;
    for (auto& line : source) sensitive << line;
}

Plic::Context* Plic::context_at(uint64_t offset, uint64_t first, uint64_t stride) {
    uint64_t index = (offset - first) / stride;
    return index < contexts.size() ? &contexts[index] : nullptr;
}

bool Plic::is_claim(uint64_t offset) {
    return context_at(offset, THRESHOLD, CONTEXT_STRIDE) && offset % CONTEXT_STRIDE == CLAIM;
}

uint32_t Plic::read(uint64_t offset) {
    uint32_t value = *Plic::read_for_debugger(offset);
    if (is_claim(offset)) {
        pending[value] = false;
        claimed[value] = true;
        changed.notify();
    }
    return value;
}

std::optional<uint32_t> Plic::read_for_debugger(uint64_t offset) {
    auto word_of = [&](const Sources& bits) {
        return uint32_t((bits >> offset % ENABLE_STRIDE * 8 & Sources(UINT32_MAX)).to_ulong());
    };
    if (offset / 4 < priorities.size()) return priorities[offset / 4];
    if (offset - PENDING < ENABLE_STRIDE) return word_of(pending);
    if (Context* target = context_at(offset, ENABLE, ENABLE_STRIDE))
        return word_of(target->enabled);
    Context* target = context_at(offset, THRESHOLD, CONTEXT_STRIDE);
    if (target && offset % CONTEXT_STRIDE == 0) return target->threshold;
    return is_claim(offset) ? best_source(*target, 0) : 0;
}

void Plic::write(uint64_t offset, uint32_t value) {
    if (offset / 4 < priorities.size()) {
        if (offset != 0) priorities[offset / 4] = value & MAX_PRIORITY;
    } else if (Context* enabling = context_at(offset, ENABLE, ENABLE_STRIDE)) {
        for (size_t bit = 0, id = offset % ENABLE_STRIDE * 8; bit < 32; ++bit, ++id)
            enabling->enabled[id] = id != 0 && id < priorities.size() && (value >> bit & 1);
    } else if (Context* target = context_at(offset, THRESHOLD, CONTEXT_STRIDE)) {
        if (offset % CONTEXT_STRIDE == 0) target->threshold = value & MAX_PRIORITY;
        if (is_claim(offset) && value < priorities.size() && target->enabled[value])
            claimed[value] = false;
    }
    changed.notify();
}

uint32_t Plic::best_source(const Context& target, uint32_t to_beat) const {
    uint32_t best = 0;
    for (uint32_t id = 1; id < priorities.size(); ++id) {
        if (pending[id] && target.enabled[id] && priorities[id] > to_beat) {
            best = id;
            to_beat = priorities[id];
        }
    }
    return best;
}

void Plic::drive_outputs() {
    for (size_t id = 1; id < priorities.size(); ++id)
        if (source[id - 1] && !claimed[id]) pending[id] = true;
    for (size_t index = 0; index < contexts.size(); ++index)
        context[index] = best_source(contexts[index], contexts[index].threshold) != 0;
}

TWETO_MODEL(plic, Plic) {
    using Config = Plic::Config;
    model.summary("The RISC-V platform-level interrupt controller");
    model.parameter("sources", &Config::sources, "The highest source").at_least(1).at_most(1023);
    model.parameter("contexts", &Config::contexts, "How many outputs").at_least(1).at_most(1024);
    model.parameter("latency", &Config::latency, "The time that an access takes");
    model.target("in", &Plic::in).span(0x600000);
    model.input("source", &Plic::source, "Numbered from 1").count("sources", 1);
    model.output("context", &Plic::context, "To a core's `external`").count("contexts");
}

} // namespace tweto::models
