// wait and next_trigger.
//
// A thread that waits for a time carries on in place if the kernel would do nothing but advance its
// counters and resume it. `sleep` tests all that this takes, and `wait_horizon.h` explains why the
// next wait need only test a few things.
#pragma once
#include "events.h"
#include "fibers.h"
#include "traces.h"
#include <algorithm>

namespace tweto {
namespace {

// One wait in this many goes through a call, so that a loop sees what a signal handler or another
// host thread has written without synchronising.
constexpr std::uint64_t WAITS_PER_CALL = 4096;

// Makes the next thread of the batch current, if there is one.
TWETO_INLINE Fiber* next_fiber() {
    Lane& threads = parts.runnable->threads;
    while (threads.batch != threads.end()) {
        Process* thread = threads.take();
        make_current(thread, thread->m_process_kind);
        if (Fiber* fiber = tail(thread).fiber; !TWETO_RARELY(!fiber)) return fiber;
    }
    leave_processes();
    return main_fiber;
}

// Delivers a reset, a kill or a throw_it to a thread that has just been resumed.
[[gnu::cold, gnu::noinline]] void interrupt(Process* thread) {
    drop_wake_lists();
    if (thread->m_unwinding) return;
    if (thread->m_throw_status == Process::THROW_USER) {
        thread->m_throw_status = thread->m_active_areset_n  ? Process::THROW_ASYNC_RESET
                                 : thread->m_active_reset_n ? Process::THROW_SYNC_RESET
                                                            : Process::THROW_NONE;
        return thread->m_throw_helper_p->throw_it();
    }
    bool is_reset = thread->m_throw_status != Process::THROW_KILL;
    if (is_reset && thread->m_reset_event_p) thread->m_reset_event_p->notify();
    throw sc_unwind_exception(thread, is_reset);
}

TWETO_INLINE void suspend(Process* thread) {
    switch_to(next_fiber());
    if (TWETO_RARELY(thread->m_throw_status != Process::THROW_NONE)) interrupt(thread);
}

TWETO_INLINE bool is_running(sc_curr_proc_kind kind, sc_simcontext* owner) {
    return owner == &context() && context().m_curr_proc_info.kind == kind;
}

// For a running thread.
TWETO_INLINE bool may_suspend() { return !current()->m_unwinding && !context().m_error; }

// What inline code in SystemC's headers, or another host thread, can change.
TWETO_INLINE bool is_undisturbed() {
    return !has_updates() && delta_events().is_empty() && !context().m_paused &&
           !has_async_requests();
}

// Whether the rest of this delta cycle is empty, and `thread` would resume without an exception.
TWETO_INLINE bool is_alone(Process* thread) {
    return parts.runnable->is_empty() && is_undisturbed() && !context().m_forced_stop &&
           !traces_see_deltas() && parts.observers->of_updates.is_empty() &&
           context().m_collectable->empty() && !is_time_suspended() && thread->m_state == 0 &&
           !thread->m_timed_out && thread->m_trigger_type == Process::STATIC &&
           thread->m_throw_status == Process::THROW_NONE;
}

TWETO_INLINE void end_delta_cycle() {
    ++context().m_change_stamp;
    ++context().m_delta_count;
}

TWETO_INLINE void move_time(Ticks time) {
    context().m_curr_time.m_value = time;
    ++context().m_change_stamp;
    context().m_initial_delta_count_at_current_time = context().m_delta_count;
}

// Whether the kernel's own wait would allocate nothing, so that the program's heap cannot tell.
TWETO_INLINE bool needs_no_memory(sc_event& timeout, Ticks delay) {
    return !list<Process>(timeout.m_threads_dynamic).is_full() &&
           (delay == 0 ? !delta_events().is_full() : can_schedule());
}

// Returns the new value of `wait_horizon`.
[[gnu::noinline]] Ticks sleep(Ticks delay, sc_simcontext* owner) {
    Process* thread = current();
    if (TWETO_RARELY(!is_running(SC_THREAD_PROC_, owner) || !may_suspend()))
        return drop_wake_lists(), sc_core::wait(time_of(delay), owner), 0;
    attend_if_wanted();
    sc_ppq_base& heap = *parts.timeline;
    Ticks wake = now() + delay, horizon = batch_deadline;
    if (heap.m_heap_size != 0) horizon = std::min(horizon, slots(heap)[1]->time);
    sc_event& timeout = *thread->m_timeout_event_p;
    const bool could_stay =
        wake < horizon && wake >= now() && is_alone(thread) && needs_no_memory(timeout, delay);
    const bool is_traced = could_stay && delay != 0 && TWETO_RARELY(has_time_observers());
    const TraceStep traces = is_traced ? trace_step() : TraceStep::Needless;
    if (could_stay && traces != TraceStep::Refused) {
        Process::m_last_created_process_p = nullptr;
        end_delta_cycle();
        if (delay == 0) return 0;
        move_time(wake);
        const Ticks reorders = pass_through(heap) ? REORDERS : 0;
        return traces == TraceStep::Needless ? ((horizon - 1) & ~REORDERS) | reorders : 0;
    }
    post(timeout, delay);
    timeout.add_dynamic(reinterpret_cast<sc_thread_handle>(thread));
    thread->m_trigger_type = Process::TIMEOUT;
    suspend(thread);
    return 0;
}

void wait_for_time(const sc_time& delay, sc_simcontext* owner) {
    Ticks wake = now() + delay.value(), horizon = wait_horizon();
    bool stays = wake < horizon && wake > now() && owner == &context() && is_undisturbed() &&
                 context().m_delta_count % WAITS_PER_CALL != 0;
    // Threads that share time always sleep, so that path must not look cold.
    if (__builtin_expect_with_probability(!stays, 1, 0.1))
        return set_wait_horizon(sleep(delay.value(), owner));
    end_delta_cycle();
    move_time(wake);
    if (horizon & REORDERS) pass_through(*parts.timeline);
}

void wait_for_event(const sc_event& event, sc_simcontext* owner) {
    List<Process>& listeners = list<Process>(event.m_threads_dynamic);
    if (TWETO_RARELY(!is_running(SC_THREAD_PROC_, owner) || !may_suspend() || listeners.is_full()))
        return sc_core::wait(event, owner);
    Process* thread = current();
    *listeners.end++ = thread;
    thread->m_event_p = &event;
    thread->m_trigger_type = Process::EVENT;
    suspend(thread);
}

void wait_for_any(const sc_event_or_list& events, sc_simcontext* owner) {
    bool is_usual = is_running(SC_THREAD_PROC_, owner) && may_suspend() && !events.empty();
    for (const sc_event* event : events.m_events)
        is_usual &= !list<Process>(event->m_threads_dynamic).is_full();
    if (TWETO_RARELY(!is_usual)) return sc_core::wait(events, owner);
    Process* thread = current();
    for (const sc_event* event : events.m_events)
        *list<Process>(event->m_threads_dynamic).end++ = thread;
    ++events.m_busy;
    thread->m_event_list_p = &events;
    thread->m_trigger_type = Process::OR_LIST;
    suspend(thread);
}

// Allocates just what the list's std::vector would.
void add_to_list(sc_event_list* events, const sc_event& event) {
    List<const sc_event>& members = list<const sc_event>(events->m_events);
    for (const sc_event** member = members.begin; member != members.end; ++member)
        if (*member == &event) return;
    if (members.is_full()) {
        const std::size_t count = members.end - members.begin, room = count ? 2 * count : 1;
        auto** grown = static_cast<const sc_event**>(::operator new(room * sizeof(sc_event*)));
        std::copy_n(members.begin, count, grown);
        if (members.begin) ::operator delete(members.begin);
        members = {grown, grown + count, grown + room};
    }
    *members.end++ = &event;
}

TWETO_INLINE bool may_wait_statically(sc_simcontext* owner) {
    return (is_running(SC_THREAD_PROC_, owner) || is_running(SC_CTHREAD_PROC_, owner)) &&
           may_suspend();
}

void wait_for_trigger(sc_simcontext* owner) {
    if (TWETO_RARELY(!may_wait_statically(owner))) return sc_core::wait(owner);
    tail(current()).cycles_to_skip = 0;
    suspend(current());
}

void wait_for_cycles(int count, sc_simcontext* owner) {
    if (TWETO_RARELY(count <= 0 || !may_wait_statically(owner))) return sc_core::wait(count, owner);
    tail(current()).cycles_to_skip = count - 1;
    suspend(current());
}

TWETO_INLINE bool is_unarmed_method(sc_simcontext* owner) {
    return is_running(SC_METHOD_PROC_, owner) && current()->m_trigger_type == Process::STATIC;
}

[[gnu::noinline]] void arm_timeout(Ticks delay, sc_simcontext* owner) {
    if (TWETO_RARELY(!is_unarmed_method(owner))) return next_trigger(time_of(delay), owner);
    Process* method = current();
    post(*method->m_timeout_event_p, delay);
    method->m_timeout_event_p->add_dynamic(reinterpret_cast<sc_method_handle>(method));
    method->m_trigger_type = Process::TIMEOUT;
}

void trigger_after(const sc_time& delay, sc_simcontext* owner) {
    arm_timeout(delay.value(), owner);
}

void trigger_on(const sc_event& event, sc_simcontext* owner) {
    List<Process>& listeners = list<Process>(event.m_methods_dynamic);
    if (TWETO_RARELY(!is_unarmed_method(owner) || listeners.is_full()))
        return next_trigger(event, owner);
    drop_wake_lists();
    Process* method = current();
    *listeners.end++ = method;
    method->m_event_p = &event;
    method->m_trigger_type = Process::EVENT;
}

} // namespace
} // namespace tweto
