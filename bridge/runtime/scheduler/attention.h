// Lets the plugin act in the middle of a run, at a place where that is safe.
//
// The plugin's companion process asks for that by writing a byte into this process. No signal and
// no thread is involved, so the model sees nothing of it.
#pragma once
#include "../diversion.h"
#include "fanout.h"
#include <cerrno>

namespace tweto {
namespace {

struct Attendant {
    void (*serve)() = nullptr;
    // Hears of a thread at a transfer point. Returns the code that is to carry on, or zero. Without
    // a flag, the thread has left its continuation.
    Address (*at_loop)(Address flag, const Address* words, std::uint64_t place, Address thread,
                       Address receiver) = nullptr;
    // What every thread's stack grows by, for code that comes after the stack is made.
    std::size_t spare_stack = 0;
    std::uint8_t is_wanted = 0;
    bool has_new_cycle = false;
    // A retired context is running: see `contexts.h`.
    bool is_lent = false;
};
[[gnu::used]] Attendant attendant;

TWETO_INLINE std::uint8_t wants_attention() {
    return __atomic_load_n(&attendant.is_wanted, __ATOMIC_RELAXED);
}

[[gnu::cold, gnu::noinline]] void attend() {
    if (attendant.is_lent) return;
    __atomic_store_n(&attendant.is_wanted, 0, __ATOMIC_SEQ_CST);
    if (!attendant.serve) return;
    drop_wake_lists();
    const int saved_errno = errno;
    {
        Diversion diversion;
        diversion.include(image_of(reinterpret_cast<void*>(attendant.serve)));
        attendant.serve();
    }
    errno = saved_errno;
}

TWETO_INLINE void attend_if_wanted() {
    if (TWETO_RARELY(wants_attention())) attend();
}

} // namespace
} // namespace tweto
