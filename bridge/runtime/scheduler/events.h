// Notifies events, and makes the processes that wait for them runnable.
//
// Each function covers the usual case, and calls the kernel's own for the rest before it has
// changed anything.
#pragma once
#include "wait_horizon.h"
#include "fanout.h"
#include "timeline.h"

namespace tweto {
namespace {

// Counts down a wait(n).
TWETO_INLINE bool skips_cycle(Process* thread) {
    if (tail(thread).cycles_to_skip <= 0 || thread->m_throw_status != Process::THROW_NONE)
        return false;
    return --tail(thread).cycles_to_skip, true;
}

// Keeping the caller's registers lets the loops below stay out of memory.
#define TWETO_ASIDE [[gnu::noinline, clang::preserve_most]]

// For a static listener that has been suspended or disabled.
TWETO_ASIDE bool admits_trigger(Process* process, bool is_thread) {
    if (process->m_runnable_p || process->m_trigger_type != Process::STATIC ||
        process->m_state & Process::ps_bit_disabled || (is_thread && skips_cycle(process)))
        return false;
    if (!(process->m_state & Process::ps_bit_suspended)) return true;
    process->m_state |= Process::ps_bit_ready_to_run;
    return false;
}

// An event's static listeners are woken from the last to the first.
template <bool are_threads>
TWETO_INLINE void wake_static(const List<Process>& listeners, Lane& lane) {
    for (Process **first = listeners.begin, **at = listeners.end; at != first;) {
        Process* process = *--at;
        static_assert(Process::STATIC == 0 && Process::ps_normal == 0);
        unsigned state = process->m_state | process->m_trigger_type;
        if (TWETO_RARELY(address_of(process->m_runnable_p) | state)) {
            if (!process->m_state || !admits_trigger(process, are_threads)) continue;
        } else if (are_threads && skips_cycle(process)) {
            continue;
        }
        lane.add(process);
    }
}

// The last listener takes the thread's place, as in `wake_dynamic`.
TWETO_INLINE void stop_listening(Process* thread, const sc_event& event) {
    List<Process>& listeners = list<Process>(event.m_threads_dynamic);
    for (Process** at = listeners.end; at != listeners.begin;)
        if (*--at == thread) return void(*at = *--listeners.end);
}

TWETO_INLINE void wake_from_list(Process* thread, const sc_event& cause) {
    const sc_event_list* events = std::exchange(thread->m_event_list_p, nullptr);
    for (const sc_event* event : events->m_events)
        if (event != &cause) stop_listening(thread, *event);
    events->auto_delete();
    thread->m_timed_out = false;
    thread->m_trigger_type = Process::STATIC;
    parts.runnable->threads.add(thread);
}

TWETO_ASIDE bool wake_slowly(Process* process, sc_event& event, bool is_thread) {
    if (is_thread && process->m_trigger_type == Process::OR_LIST && !process->m_runnable_p &&
        process->m_state == 0 && process != current())
        return wake_from_list(process, event), true;
    return (is_thread ? real::wake_thread : real::wake_method)(process, &event);
}

// Returns whether `process` no longer listens to `event`.
template <bool is_thread, bool is_immediate>
TWETO_INLINE bool wake_listener(Process* process, sc_event& event, Lane& lane) {
    auto awaited = process->m_trigger_type;
    if (TWETO_RARELY(address_of(process->m_runnable_p) | unsigned(process->m_state)) ||
        TWETO_RARELY(is_immediate && process == current()))
        return wake_slowly(process, event, is_thread);
    if (awaited == Process::EVENT)
        process->m_event_p = nullptr;
    else if (TWETO_RARELY(awaited != Process::TIMEOUT))
        return wake_slowly(process, event, is_thread);
    process->m_timed_out = false;
    process->m_trigger_type = Process::STATIC;
    lane.add(process);
    return true;
}

// The last listener takes the place of one that leaves, and is woken next.
template <bool are_threads, bool is_immediate>
TWETO_INLINE void wake_dynamic(List<Process>& listeners, sc_event& event, Lane& lane) {
    Process **at = listeners.begin, **end = listeners.end;
    if (at == end) return;
    do {
        if (wake_listener<are_threads, is_immediate>(*at, event, lane))
            *at = *--end;
        else
            ++at;
    } while (at != end);
    listeners.end = end;
}

template <bool is_immediate> TWETO_ASIDE void wake_rarer_listeners(sc_event& event) {
    wake_dynamic<false, is_immediate>(list<Process>(event.m_methods_dynamic), event,
                                      parts.runnable->methods);
    Lane threads = parts.runnable->threads;
    wake_static<true>(list<Process>(event.m_threads_static), threads);
    parts.runnable->threads.last = threads.last;
}

// The kernel also clears m_timed, which it only reads while a timed notification is pending.
TWETO_INLINE void mark_fired(sc_event& event, std::uint64_t stamp) {
    event.m_trigger_stamp = stamp;
    event.m_notify_type = sc_event::NONE;
    event.m_delta_event_index = -1;
}

// Fires events. Methods are woken before threads, and static listeners before dynamic ones.
// If `is_immediate`, the running process must not be a static listener.
template <bool is_immediate = false> struct Firing {
    Runnable& runnable = *parts.runnable;
    const std::uint64_t stamp = context().m_change_stamp;

    TWETO_INLINE void operator()(sc_event& event) const {
        mark_fired(event, stamp);
        Lane methods = runnable.methods;
        wake_static<false>(list<Process>(event.m_methods_static), methods);
        runnable.methods.last = methods.last;
        if (TWETO_RARELY(!list<Process>(event.m_methods_dynamic).is_empty()) ||
            TWETO_RARELY(!list<Process>(event.m_threads_static).is_empty()))
            wake_rarer_listeners<is_immediate>(event);
        wake_dynamic<true, is_immediate>(list<Process>(event.m_threads_dynamic), event,
                                         runnable.threads);
    }
};

// For an event with no pending notification, while the list is not full.
TWETO_INLINE void post_delta(sc_event& event) {
    List<sc_event>& events = delta_events();
    sc_event** place = events.end;
    event.m_delta_event_index = int(place - events.begin);
    event.m_notify_type = sc_event::DELTA;
    *place = &event;
    events.end = place + 1;
}

// As the kernel notifies a timeout or a clock's edge, whatever is pending.
TWETO_INLINE void post(sc_event& event, Ticks delay) {
    set_wait_horizon(0);
    if (TWETO_RARELY(delay == 0 ? delta_events().is_full() : !can_schedule())) [[clang::noinline]]
        return event.notify_internal(time_of(delay));
    delay == 0 ? post_delta(event) : schedule(event, now() + delay);
}

[[gnu::noinline]] void notify_now(sc_event* event) {
    leave_agenda();
    Process* notifier = current();
    bool is_usual = event->m_simc == &context() && context().evaluation_phase() && notifier &&
                    event->m_notify_type == sc_event::NONE;
    for (std::size_t i = 0; is_usual && i < notifier->m_static_events.size(); ++i)
        is_usual = notifier->m_static_events[i] != event;
    is_usual ? Firing<true>()(*event) : (drop_wake_lists(), event->notify());
}

void notify(sc_event* event) { notify_now(event); }

[[gnu::noinline]] void notify_slowly(sc_event* event, Ticks delay) {
    event->notify(time_of(delay));
}

[[gnu::noinline]] void notify_later(sc_event* event, Ticks delay) {
    Ticks time = now() + delay;
    auto* pending = reinterpret_cast<Timed*>(event->m_timed);
    bool is_pending = event->m_notify_type == sc_event::TIMED;
    if (is_pending && pending->time <= time) return;
    if (TWETO_RARELY(!can_schedule())) return notify_slowly(event, delay);
    if (is_pending) pending->event = nullptr;
    set_wait_horizon(0);
    schedule(*event, time);
}

// The earlier of two notifications wins.
void notify_after(sc_event* event, const sc_time& time) {
    Ticks delay = time.value();
    if (event->m_notify_type == sc_event::DELTA) return;
    if (TWETO_RARELY(event->m_simc != &context() || is_in_callback()))
        return notify_slowly(event, delay);
    if (delay != 0) return notify_later(event, delay);
    if (TWETO_RARELY(event->m_notify_type != sc_event::NONE || delta_events().is_full()))
        return notify_slowly(event, delay);
    post_delta(*event);
}

} // namespace
} // namespace tweto
