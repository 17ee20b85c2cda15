// Notifies events, and makes the processes that wait for them runnable.
//
// Each function covers the usual case, and calls the kernel's own for the rest before it has
// changed anything.
#pragma once
#include "calm.h"
#include "timeline.h"

namespace tweto {
namespace {

// Counts down a wait(n).
TWETO_INLINE bool skips_cycle(Process* thread) {
    if (tail(thread).cycles_to_skip <= 0 || thread->m_throw_status != Process::THROW_NONE)
        return false;
    return --tail(thread).cycles_to_skip, true;
}

// For a static listener that has been suspended or disabled.
[[gnu::noinline]] bool admits_trigger(Process* process, bool is_thread) {
    if (process->m_runnable_p || process->m_trigger_type != Process::STATIC ||
        process->m_state & Process::ps_bit_disabled || (is_thread && skips_cycle(process)))
        return false;
    if (!(process->m_state & Process::ps_bit_suspended)) return true;
    process->m_state |= Process::ps_bit_ready_to_run;
    return false;
}

// An event's static listeners are woken from the last to the first.
template <bool are_threads> TWETO_INLINE void wake_static(const List<Process>& listeners, Lane& lane) {
    Process **first = listeners.begin, **at = listeners.end;
    Lane copy = lane;
    do {
        Process* process = *--at;
        Address busy = address_of(process->m_runnable_p) | unsigned(process->m_trigger_type);
        if (TWETO_RARELY(process->m_state) ? admits_trigger(process, are_threads)
                                           : !TWETO_RARELY(busy) && !(are_threads && skips_cycle(process)))
            copy.add(process);
    } while (at != first);
    lane.last = copy.last;
}

// Returns whether `process` no longer listens to `event`.
template <bool is_thread, bool is_immediate>
TWETO_INLINE bool wake_listener(Process* process, sc_event& event, Lane& lane) {
    auto awaited = process->m_trigger_type;
    if (TWETO_RARELY(process->m_runnable_p || process->m_state ||
                     (awaited != Process::EVENT && awaited != Process::TIMEOUT) ||
                     (is_immediate && process == current())))
        return (is_thread ? real::wake_thread : real::wake_method)(process, &event);
    if (awaited == Process::EVENT) process->m_event_p = nullptr;
    process->m_timed_out = false;
    process->m_trigger_type = Process::STATIC;
    lane.add(process);
    return true;
}

// The last listener takes the place of one that leaves, and is woken next.
template <bool are_threads, bool is_immediate>
TWETO_INLINE void wake_dynamic(List<Process>& listeners, sc_event& event, Lane& lane) {
    Process **at = listeners.begin, **end = listeners.end;
    do {
        if (wake_listener<are_threads, is_immediate>(*at, event, lane))
            *at = *--end;
        else
            ++at;
    } while (at != end);
    listeners.end = end;
}

// If `is_immediate`, the running process must not be a static listener.
template <bool is_immediate = false>
TWETO_INLINE void fire(sc_event& event, Runnable& runnable, std::uint64_t stamp) {
    event.m_trigger_stamp = stamp;
    event.m_notify_type = sc_event::NONE;
    event.m_delta_event_index = -1;
    event.m_timed = nullptr;
    if (auto& listeners = list<Process>(event.m_methods_static); !listeners.is_empty())
        wake_static<false>(listeners, runnable.methods);
    if (auto& listeners = list<Process>(event.m_methods_dynamic); TWETO_RARELY(!listeners.is_empty()))
        wake_dynamic<false, is_immediate>(listeners, event, runnable.methods);
    if (auto& listeners = list<Process>(event.m_threads_static); TWETO_RARELY(!listeners.is_empty()))
        wake_static<true>(listeners, runnable.threads);
    if (auto& listeners = list<Process>(event.m_threads_dynamic); !listeners.is_empty())
        wake_dynamic<true, is_immediate>(listeners, event, runnable.threads);
}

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
    set_calm(0);
    if (TWETO_RARELY(delay == 0 ? delta_events().is_full() : !can_schedule()))
        [[clang::noinline]] return event.notify_internal(time_of(delay));
    delay == 0 ? post_delta(event) : schedule(event, now() + delay);
}

[[gnu::noinline]] void notify_now(sc_event* event) {
    Process* notifier = current();
    bool is_usual = event->m_simc == &context() && context().evaluation_phase() && notifier &&
                    event->m_notify_type == sc_event::NONE;
    for (std::size_t i = 0; is_usual && i < notifier->m_static_events.size(); ++i)
        is_usual = notifier->m_static_events[i] != event;
    is_usual ? fire<true>(*event, *parts.runnable, context().m_change_stamp) : event->notify();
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
    set_calm(0);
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
