// Gives a process that is spawned after elaboration the specialised code for its entry.
//
// That code assumes nothing of its receiver, so it serves any process that has the same entry.
#pragma once
#include "fanout.h"

namespace tweto {
namespace {

struct Spawning {
    // The plugin's. It returns the entry to use, or zero to keep the native one.
    Address (*listener)(Address entry, Address receiver) = nullptr;
    std::size_t stack_growth = 0;
    int last_elaborated = 0;
    // The entry with which the kernel spawns every process.
    Address virtual_entry = 0;
};
[[gnu::used]] Spawning spawning;

// Returns the entry that `process` had.
Address replace_entry(Process* process, Address entry) {
    const Address before = semantics_of(process).function;
    if (process->m_free_host && before % 2 == 1) spawning.virtual_entry = before;
    std::memcpy(&process->m_semantics_method_p, &entry, sizeof entry);
    return before;
}

TWETO_INLINE Address resolve(Semantics call) {
    if (call.function % 2 == 0) return call.function;
    return *reinterpret_cast<Address*>(*static_cast<Address*>(call.receiver) + call.function - 1);
}

// For a process that is about to run. Returns whether its entry is now specialised.
//
// A spawned process has a host of its own, whose class never changes. So its virtual entry can be
// resolved for good, and the plugin hears of a method only once.
[[gnu::noinline]] bool adopt_if_spawned(Process* process) {
    if (!spawning.listener || process->proc_id <= spawning.last_elaborated || !process->m_free_host)
        return false;
    const Semantics call = semantics_of(process);
    const Address native = resolve(call);
    const Address specialised = spawning.listener(native, address_of(call.receiver));
    replace_entry(process, specialised ? specialised : native);
    if (specialised) note_specialised(specialised);
    return specialised;
}

} // namespace
} // namespace tweto
