// Checks, on the running kernel, what `layout.h` takes for granted. No check changes the kernel.
#pragma once
#include "fibers.h"
#include "../library.h"
#include "../segments.h"
#include "observers.h"
#include "timeline.h"
#include <algorithm>
#include <sysc/communication/sc_host_mutex.h>
#include <sysc/communication/sc_host_semaphore.h>
#include <sysc/kernel/sc_runnable.h>
#include <typeinfo>

extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);

namespace tweto {
namespace {

// Asks the kernel's own test about a zeroed imitation of its list of asynchronous requests.
bool is_async_queue_at(std::size_t offset) {
    alignas(16) unsigned char registry[sizeof(sc_prim_channel_registry)] = {}, requests[512] = {};
    auto* imitation = reinterpret_cast<sc_prim_channel_registry*>(registry);
    imitation->m_async_update_list_p =
        reinterpret_cast<sc_prim_channel_registry::async_update_list*>(requests);
    // The list starts with a mutex, which 3.0.2 locks through its vptr.
    std::memcpy(requests, static_cast<void*>(parts.channels->m_async_update_list_p), sizeof(void*));
    auto is_pending = [&](Address begin, Address end) {
        const Address words[] = {begin, end};
        std::memcpy(requests + offset, words, sizeof words);
        return imitation->pending_async_updates();
    };
    return is_pending(8, 16) && !is_pending(8, 8) && !is_pending(16, 16);
}

const List<void>* find_async_requests() {
    static constexpr List<void> NONE{};
    auto* list = reinterpret_cast<const char*>(parts.channels->m_async_update_list_p);
    if (!list) return &NONE;
    // The second is for a kernel that was built as C++98.
    for (std::size_t offset : {sizeof(sc_host_mutex) + sizeof(sc_host_semaphore),
                               2 * sizeof(void*) + sizeof(pthread_mutex_t) + 32})
        if (is_async_queue_at(offset)) return reinterpret_cast<const List<void>*>(list + offset);
    return nullptr;
}

// Constructs a registry over a pattern, to see which members it has.
const Observers* find_observers() {
    if (!real::construct_callbacks) return nullptr;
    constexpr std::size_t WORDS = sizeof(CallbackRegistry) / 8;
    Address words[2 * WORDS];
    std::fill(std::begin(words), std::end(words), 1);
    real::construct_callbacks(words, context());
    auto count = [&](Address value) {
        return std::size_t(std::count(words, std::end(words), value));
    };
    if (SC_VERSION_MAJOR == 2 && count(1) == 2 * WORDS) return &NO_OBSERVERS;
    bool is_known = words[0] == address_of(&context()) && count(0) == WORDS - 1 &&
                    words[WORDS] == 1 && callbacks()->owner == &context() && real::call_back;
    return is_known ? &callbacks()->observers : nullptr;
}

bool is_timeline_known() {
    const Timed early{nullptr, 1}, late{nullptr, 2};
    auto compare = parts.timeline->m_compar;
    return compare == &sc_notify_time_compare && compare(&early, &late) > 0 &&
           compare(&late, &early) < 0 && compare(&late, &late) == 0;
}

// The list's head has no symbol. The right word is the one that follows an entry being added and
// taken again.
Timed** find_unused_entries() {
    // Without PIE, the function's address is that of a stub in the executable.
    const SharedKernel library;
    const void* code = library.exists() ? library.find("_ZN7sc_core14sc_event_timed10deallocateEPv")
                                        : reinterpret_cast<void*>(&sc_event_timed::deallocate);
    return find_variable<Timed*>(code, [](Timed** head) {
        Timed *before = *head, trial{};
        sc_event_timed::deallocate(&trial);
        bool has_followed = *head == &trial && address_of(trial.event) == address_of(before);
        return sc_event_timed::allocate() == &trial && has_followed && *head == before;
    });
}

// Returns why the scheduler must stay the kernel's own, or null after filling in `parts`.
const char* probe_scheduler() {
    parts.runnable = reinterpret_cast<Runnable*>(context().m_runnable);
    parts.timeline = context().m_timed_events;
    parts.channels = context().m_prim_channel_registry;
#if SC_VERSION_MAJOR == 2
    parts.end_of_updates = reinterpret_cast<sc_prim_channel*>(sc_prim_channel::list_end);
#else
    parts.end_of_updates = parts.channels->m_update_list_end;
#endif
    static_assert(sizeof(Runnable) == sizeof(sc_runnable));
    sc_cor_pkg* coroutines = context().m_cor_pkg;
    if (__sanitizer_start_switch_fiber) return "a sanitizer follows the kernel's thread switches";
    if (std::strcmp(typeid(*coroutines).name(), "N7sc_core13sc_cor_pkg_qtE") != 0)
        return "this kernel's threads are not QuickThreads";
    if (!real::wake_method || !real::wake_thread)
        return "this kernel does not export the functions that wake a process";
    if (parts.channels->m_simc != &context() || !is_timeline_known() ||
        !(parts.unused_entries = find_unused_entries()))
        return "this kernel's queues are not those of its release";
    if (!(parts.async_requests = find_async_requests()))
        return "this kernel's asynchronous updates are not those of its release";
    if (!(parts.observers = find_observers()))
        return "this kernel's callbacks are not those of its release";
    return nullptr;
}

} // namespace
} // namespace tweto
