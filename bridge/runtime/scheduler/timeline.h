// The kernel's heap of timed notifications.
//
// The order of notifications for one time depends on the heap's shape, so every operation here must
// leave the shape that the kernel's would. `tests/helpers/` compares the two.
#pragma once
#include "layout.h"

namespace tweto {
namespace {

// A cancelled notification stays in the heap, with no event.
struct Timed {
    sc_event* event;
    Ticks time;
};
static_assert(sizeof(Timed) == sizeof(sc_event_timed));

// The kernel's own free list. It grows by malloc, so sharing it keeps those calls where they were.
// An unused entry holds the next one in place of its event.
TWETO_INLINE void recycle(Timed* entry) {
    entry->event = reinterpret_cast<sc_event*>(std::exchange(*parts.unused_entries, entry));
}

// Slots count from 1, and the children of slot i are 2i and 2i + 1.
TWETO_INLINE Timed** slots(sc_ppq_base& heap) { return reinterpret_cast<Timed**>(heap.m_heap); }
TWETO_INLINE bool has_room(sc_ppq_base& heap) { return heap.m_heap_size < heap.m_size_alloc; }

// An entry stays below its equals. The heap must have room.
TWETO_INLINE void insert(sc_ppq_base& heap, Timed* entry, Ticks time) {
    Timed** slot = slots(heap);
    std::size_t hole = unsigned(++heap.m_heap_size);
    for (; hole > 1 && time < slot[hole / 2]->time; hole /= 2) slot[hole] = slot[hole / 2];
    slot[hole] = entry;
}

// The last entry sinks from the top, stays above its equals, and prefers the left of two equal
// children. Returns the slot where it ends.
TWETO_INLINE std::size_t remove_first(sc_ppq_base& heap) {
    Timed** slot = slots(heap);
    Timed **last = slot + unsigned(heap.m_heap_size--), *sinking = *last;
    const Ticks time = sinking->time;
    Timed** hole = slot + 1;
    for (Timed** child = slot + 2; child < last; child += child - slot) {
        // The last slot still holds the sinking entry, which cannot displace itself.
        child += child[1]->time < child[0]->time;
        if ((*child)->time >= time) break;
        *std::exchange(hole, child) = *child;
    }
    *hole = sinking;
    return hole - slot;
}

// Has the effect of inserting an entry earlier than all others and removing it again, which can
// reorder equal entries. Returns whether it did. The heap must have room.
[[gnu::noinline]] bool pass_through(sc_ppq_base& heap) {
    std::size_t size = unsigned(heap.m_heap_size), parent = (size + 1) / 2;
    if (size <= 2) return false;
    Timed** slot = slots(heap);
    for (std::size_t at = unsigned(++heap.m_heap_size); at > 1; at /= 2) slot[at] = slot[at / 2];
    return remove_first(heap) != parent;
}

// Whether the kernel would allocate nothing for another entry.
TWETO_INLINE bool can_schedule() { return *parts.unused_entries && has_room(*parts.timeline); }

// For an event with no pending notification, once `can_schedule`.
TWETO_INLINE void schedule(sc_event& event, Ticks time) {
    Timed* entry = *parts.unused_entries;
    *parts.unused_entries = reinterpret_cast<Timed*>(entry->event);
    *entry = {&event, time};
    event.m_timed = reinterpret_cast<sc_event_timed*>(entry);
    event.m_notify_type = sc_event::TIMED;
    insert(*parts.timeline, entry, time);
}

} // namespace
} // namespace tweto
