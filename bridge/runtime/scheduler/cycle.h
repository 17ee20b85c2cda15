// The simulation cycle, in the kernel's order: evaluate, update, notify, and advance time.
#pragma once
#include "observers.h"
#include "waits.h"

namespace tweto {
namespace {

// The two loops that call the model. The optimiser compiles them again for the design, and takes
// the argument for a guess at what they will meet.

void run_methods(Process* method) {
    Lane& methods = parts.runnable->methods;
    Process* const end = methods.end();
    context().m_curr_proc_info.kind = SC_METHOD_PROC_;
    do {
        methods.batch = std::exchange(method->m_runnable_p, nullptr);
        context().m_curr_proc_info.process_handle = method;
        context().m_current_writer = checks_writers() ? method : nullptr;
        struct {
            Address function;
            std::ptrdiff_t adjustment;
        } entry;
        std::memcpy(&entry, &method->m_semantics_method_p, sizeof entry);
        std::uint64_t active_resets;
        std::memcpy(&active_resets, &method->m_active_areset_n, sizeof active_resets);
#ifdef NORESET
        active_resets = 0;
#endif
        // Only for threads does the kernel read the flag that `semantics` also sets.
        if (TWETO_RARELY(active_resets | unsigned(method->m_throw_status) | entry.function % 2))
            [[clang::noinline]] method->semantics();
        else
            reinterpret_cast<void (*)(void*)>(entry.function)(
                reinterpret_cast<char*>(method->m_semantics_host_p) + entry.adjustment);
        method = methods.batch;
    } while (method != end);
}

// A channel's own request during its update is dropped, and another's waits for the next cycle.
void update_channels(sc_prim_channel* channel) {
    do {
        sc_prim_channel* next = channel->m_update_next_p;
        channel->update();
        channel->m_update_next_p = nullptr;
        channel = next;
    } while (channel != parts.end_of_updates);
}

struct Phases {
    void (*methods)(Process*) = run_methods;
    void (*updates)(sc_prim_channel*) = update_channels;
} phases;

// Deals with the exception that has just left the current method. Returns false for an error.
[[gnu::cold, gnu::noinline]] bool absorb_exception(Process*& restarted) {
    try {
        throw;
    } catch (sc_unwind_exception& unwinding) {
        unwinding.clear();
        restarted = unwinding.is_reset() ? current() : nullptr;
        return true;
    } catch (...) {
        context().set_error(sc_handle_exception());
        return false;
    }
}

// Returns false if a method failed.
TWETO_INLINE bool run_method_batch() {
    Lane& methods = parts.runnable->methods;
    for (Process* restarted = nullptr; restarted || methods.batch != methods.end();) {
        try {
            if (TWETO_RARELY(restarted))
                [[clang::noinline]] std::exchange(restarted, nullptr)->semantics();
            else
                phases.methods(methods.batch);
        } catch (...) {
            if (!absorb_exception(restarted)) return false;
        }
    }
    return true;
}

enum class Evaluation { Empty, Done, Abandoned };

// Methods and threads take turns, a batch at a time.
TWETO_INLINE Evaluation evaluate(Ticks deadline) {
    Runnable& runnable = *parts.runnable;
    Evaluation result = Evaluation::Empty;
    context().m_execution_phase = sc_simcontext::phase_evaluate;
    do {
        runnable.methods.refill();
        if (runnable.methods.batch != runnable.methods.end()) {
            result = Evaluation::Done;
            if (!run_method_batch()) return Evaluation::Abandoned;
        }
        leave_processes();
        runnable.threads.refill();
        if (runnable.threads.batch != runnable.threads.end()) {
            result = Evaluation::Done;
            batch_deadline = deadline;
            switch_to(next_fiber());
            batch_deadline = 0;
        }
        if (TWETO_RARELY(context().m_error ||
                         (context().m_forced_stop && sc_get_stop_mode() == SC_STOP_IMMEDIATE)))
            return Evaluation::Abandoned;
    } while (!runnable.is_empty());
    return result;
}

TWETO_INLINE void update() {
    sc_prim_channel_registry& channels = *parts.channels;
    context().m_execution_phase = sc_simcontext::phase_update;
    if (TWETO_RARELY(has_async_requests()))
        channels.perform_update();
    else if (has_updates())
        phases.updates(std::exchange(channels.m_update_list_p, parts.end_of_updates));
    if (TWETO_RARELY(!parts.observers->of_updates.is_empty())) tell_update_observers();
    context().m_execution_phase = sc_simcontext::phase_notify;
    if (TWETO_RARELY(context().m_something_to_trace)) context().trace_cycle(true);
}

// From the last to the first. Firing one can cancel another, which rearranges the list in passing.
TWETO_INLINE void fire_delta_events() {
    List<sc_event>& events = delta_events();
    Runnable& runnable = *parts.runnable;
    const std::uint64_t stamp = context().m_change_stamp;
    for (sc_event **first = events.begin, **at = events.end; at != first;)
        fire(**--at, runnable, stamp);
    events.end = events.begin;
}

TWETO_INLINE void bury_processes() {
    if (TWETO_RARELY(!context().m_collectable->empty())) context().do_collect_processes();
}

// Runs delta cycles until nothing is runnable.
TWETO_INLINE void settle(Ticks deadline) {
    do {
        Evaluation evaluation = evaluate(deadline);
        if (TWETO_RARELY(evaluation == Evaluation::Abandoned)) break;
        bury_processes();
        context().m_change_stamp += evaluation == Evaluation::Done;
        update();
        if (TWETO_RARELY(context().m_forced_stop)) break;
        fire_delta_events();
        context().m_delta_count += evaluation == Evaluation::Done;
    } while (!parts.runnable->is_empty() && !context().m_paused);
    leave_processes();
    bury_processes();
    if (TWETO_RARELY(context().m_error)) throw *context().m_error;
}

// Drops the cancelled entries that come before it.
TWETO_INLINE Timed* first_pending(sc_ppq_base& heap) {
    while (heap.m_heap_size != 0 && !is_time_suspended()) {
        Timed* first = slots(heap)[1];
        if (first->event) return first;
        remove_first(heap);
        recycle(first);
    }
    return nullptr;
}

// Fires timed events until one wakes a process. Returns whether the slice goes on.
TWETO_INLINE bool advance(Ticks deadline) {
    sc_ppq_base& heap = *parts.timeline;
    Ticks time = now();
    do {
        Timed* first = first_pending(heap);
        if (TWETO_RARELY(!first)) return !parts.channels->async_suspend() && time < deadline;
        time = first->time;
        if (time > deadline) return false;
        if (time > now()) {
            bool is_observed =
                context().m_something_to_trace || !parts.observers->of_time.is_empty();
            TWETO_RARELY(is_observed) ? context().do_timestep(time_of(time)) : move_time(time);
        }
        do {
            first = slots(heap)[1];
            remove_first(heap);
            sc_event* event = first->event;
            recycle(first);
            if (event) fire(*event, *parts.runnable, context().m_change_stamp);
        } while (heap.m_heap_size != 0 && slots(heap)[1]->time == time);
    } while (parts.runnable->is_empty());
    return time < deadline;
}

// What is due at the very end of a slice becomes runnable, and runs in the next one.
[[gnu::noinline]] void simulate(Ticks deadline) {
    context().m_in_simulator_control = true;
    context().m_paused = false;
    for (;;) {
        settle(deadline);
        if (TWETO_RARELY(context().m_forced_stop)) return context().do_sc_stop_action();
        if (TWETO_RARELY(context().m_paused)) {
            tell_of_pause();
            break;
        }
        if (!advance(deadline)) break;
    }
    context().m_execution_phase = sc_simcontext::phase_evaluate;
    context().m_in_simulator_control = false;
    tell_of_return();
}

} // namespace
} // namespace tweto
