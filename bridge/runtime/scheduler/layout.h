// The scheduler's data, most of which the kernel's installed headers do not describe.
//
// Tweto's scheduler works on these structures, and leaves them as the
// kernel would whenever other code can run, so stock code can take over at any call.
#pragma once
#include "../frozen.h"
#include <utility>
#include <vector>

namespace tweto::real {
using sc_core::sc_event;
using sc_core::sc_process_b;
[[gnu::weak]] bool
wake_method(sc_process_b*,
            sc_event*) asm("_ZN7sc_core17sc_method_process15trigger_dynamicEPNS_8sc_eventE");
[[gnu::weak]] bool
wake_thread(sc_process_b*,
            sc_event*) asm("_ZN7sc_core17sc_thread_process15trigger_dynamicEPNS_8sc_eventE");
} // namespace tweto::real

namespace tweto {
namespace {

using Process = sc_process_b;
using Ticks = std::uint64_t;
struct Fiber;
struct Timed;

// A std::vector of pointers.
template <class T> struct List {
    T **begin, **end, **limit;
    bool is_empty() const { return begin == end; }
    bool is_full() const { return end == limit; }
};

template <class T, class Element> TWETO_INLINE List<T>& list(std::vector<Element*>& vector) {
    static_assert(sizeof vector == sizeof(List<T>));
    return reinterpret_cast<List<T>&>(vector);
}

// The members of a thread that follow its base.
struct ThreadTail {
    Fiber* fiber;
    List<void> monitors;
    std::size_t stack_size;
    int cycles_to_skip;
};

TWETO_INLINE ThreadTail& tail(Process* thread) {
    return *reinterpret_cast<ThreadTail*>(thread + 1);
}

// The runnable processes of one kind, linked through m_runnable_p. New ones join the chain from
// `anchor` to `last`, which becomes the `batch` once the previous one has run.
struct Lane {
    Process *anchor, *last, *batch;

    TWETO_INLINE Process* end() const {
        return SC_VERSION_MAJOR == 2 ? reinterpret_cast<Process*>(0xdb) : anchor;
    }

    TWETO_INLINE void add(Process* process) {
        process->m_runnable_p = end();
        last->m_runnable_p = process;
        last = process;
    }

    // Returns the batch's first process, or null. An asynchronous reset in the update phase leaves
    // a batch, which goes first.
    TWETO_INLINE Process* next_batch() {
        if (TWETO_RARELY(batch != end())) return batch;
        if (last == anchor) return nullptr;
        Process* first = batch = std::exchange(anchor->m_runnable_p, end());
        last = anchor;
        __builtin_assume(first);
        return first;
    }

    TWETO_INLINE Process* take() {
        Process* process = batch;
        batch = process->m_runnable_p;
        process->m_runnable_p = nullptr;
        return process;
    }
};

struct Runnable {
    Lane methods, threads;
    TWETO_INLINE bool is_empty() const {
        return !has_newcomers() && methods.batch == methods.end() && threads.batch == threads.end();
    }
    TWETO_INLINE bool has_newcomers() const {
        return methods.last != methods.anchor || threads.last != threads.anchor;
    }
};

// Those who asked to be called after each update phase, and before each step in time.
struct Observers {
    List<void> of_updates, of_time;
};

// As `frozen`, once the checks in `probe.h` have passed.
struct Parts {
    Runnable* runnable;
    sc_ppq_base* timeline;
    Timed** unused_entries;
    sc_prim_channel_registry* channels;
    sc_prim_channel* end_of_updates;
    const List<void>* async_requests;
    const Observers* observers;
};
[[gnu::used]] Parts parts;

TWETO_INLINE sc_simcontext& context() { return *frozen.context; }
TWETO_INLINE Ticks now() { return context().m_curr_time.m_value; }
TWETO_INLINE Process* current() { return context().m_curr_proc_info.process_handle; }
TWETO_INLINE List<sc_event>& delta_events() { return list<sc_event>(context().m_delta_events); }

TWETO_INLINE sc_time time_of(Ticks ticks) {
    sc_time time;
    time.m_value = ticks;
    return time;
}

TWETO_INLINE bool checks_writers() {
    return context().m_write_check != sc_simcontext::SC_SIGNAL_WRITE_CHECK_DISABLE_;
}

TWETO_INLINE void make_current(Process* process, sc_curr_proc_kind kind) {
    context().m_curr_proc_info.process_handle = process;
    context().m_curr_proc_info.kind = kind;
    context().m_current_writer = checks_writers() ? process : nullptr;
}

TWETO_INLINE void leave_processes() {
    make_current(nullptr, SC_NO_PROC_);
    Process::m_last_created_process_p = nullptr;
}

// Other host threads add to this list.
TWETO_INLINE bool has_async_requests() {
    return __atomic_load_n(&parts.async_requests->begin, __ATOMIC_RELAXED) !=
           __atomic_load_n(&parts.async_requests->end, __ATOMIC_RELAXED);
}

TWETO_INLINE bool has_updates() { return parts.channels->m_update_list_p != parts.end_of_updates; }

#if SC_VERSION_MAJOR == 2
TWETO_INLINE bool is_in_callback() { return context().m_simulation_status != SC_RUNNING; }
TWETO_INLINE bool is_time_suspended() { return false; }
#else
TWETO_INLINE bool is_in_callback() { return context().m_stage != 0; }
TWETO_INLINE bool is_time_suspended() { return context().m_suspend && !context().m_unsuspendable; }
#endif

} // namespace
} // namespace tweto
