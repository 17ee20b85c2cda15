// The simulation cycle, in the kernel's order: evaluate, update, notify, and advance time.
#pragma once
#include "agenda.h"
#include "observers.h"
#include "waits.h"

namespace tweto {
namespace {

[[gnu::noinline]] Address virtual_entry() {
    adopt_if_spawned(current());
    return resolve(semantics_of(current()));
}

[[gnu::noinline, gnu::used]] void call_entry(Address function, void* receiver) {
    if (TWETO_RARELY(fanout.is_open) && !is_specialised(function)) close_fanout();
    if (function % 2) function = virtual_entry();
    reinterpret_cast<void (*)(void*)>(function)(receiver);
}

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
        Semantics call = semantics_of(method);
        // Only for threads does the kernel read the flag that `semantics` also sets.
        if (TWETO_RARELY(is_in_reset(method))) {
            drop_wake_lists();
            [[clang::noinline]] method->semantics();
        } else {
            call_entry(call.function, call.receiver);
        }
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

void simulate(Ticks deadline);

struct Phases {
    void (*methods)(Process*) = run_methods;
    void (*updates)(sc_prim_channel*) = update_channels;
    void (*agenda)(Node**) = run_agenda;
    void (*cycle)(Ticks) = simulate;
} phases;

// In the specialised cycle, the optimiser replaces each of these by its loop.
[[gnu::noinline, gnu::used]] void enter_methods(Process* first) { phases.methods(first); }
[[gnu::noinline, gnu::used]] void enter_updates(sc_prim_channel* first) { phases.updates(first); }
[[gnu::noinline, gnu::used]] void enter_agenda(Node** first) { phases.agenda(first); }

// Deals with the exception that has just left the current method, which a reset runs again. Returns
// false for an error.
[[gnu::cold, gnu::noinline]] bool absorb_exception(bool& restarts) {
    try {
        throw;
    } catch (sc_unwind_exception& unwinding) {
        unwinding.clear();
        restarts = unwinding.is_reset();
        return true;
    } catch (...) {
        context().set_error(sc_handle_exception());
        return false;
    }
}

[[gnu::cold, gnu::noinline]] bool resume_methods(bool restarts) {
    Lane& methods = parts.runnable->methods;
    while (restarts || methods.batch != methods.end()) {
        try {
            std::exchange(restarts, false) ? current()->semantics() : run_methods(methods.batch);
        } catch (...) {
            if (!absorb_exception(restarts)) return false;
        }
    }
    return true;
}

// Returns false if a method failed.
TWETO_INLINE bool run_method_batch(Process* first) {
    bool restarts;
    try {
        return enter_methods(first), true;
    } catch (...) {
        if (!absorb_exception(restarts)) return false;
    }
    return resume_methods(restarts);
}

// After a hand-over, the rest of the agenda is the kernel's batch.
TWETO_INLINE bool run_agenda_batch() {
    bool restarts = false;
    try {
        // A thread that runs inside one of the methods may withdraw the code, and `fanout` with it.
        Node** const agenda = fanout.agenda;
        enter_agenda(agenda);
        agenda[0] = nullptr;
    } catch (...) {
        if (!absorb_exception(restarts)) return false;
        return resume_methods(restarts);
    }
    Lane& methods = parts.runnable->methods;
    return methods.batch == methods.end() || run_method_batch(methods.batch);
}

// Whether the end of a delta cycle needs more than updates and notifications.
TWETO_INLINE bool needs_care(const sc_simcontext& kernel) {
    auto length = [](const List<void>& list) {
        return address_of(list.end) - address_of(list.begin);
    };
    return TWETO_RARELY(address_of(kernel.m_error) | kernel.m_forced_stop |
                        address_of(kernel.m_collectable->head) |
                        length(parts.observers->of_updates) | wants_attention()) ||
           TWETO_RARELY(has_async_requests()) || TWETO_RARELY(traces_see_deltas());
}

TWETO_INLINE void bury_processes() {
    if (TWETO_RARELY(!context().m_collectable->empty()))
        drop_wake_lists(), context().do_collect_processes();
}

TWETO_INLINE bool is_abandoned() {
    return TWETO_RARELY(address_of(context().m_error) | context().m_forced_stop) &&
           (context().m_error || sc_get_stop_mode() == SC_STOP_IMMEDIATE);
}

// Methods and threads take turns, a batch at a time, until none is left or the cycle is abandoned.
TWETO_INLINE void evaluate(Ticks deadline, bool has_agenda) {
    context().m_execution_phase = sc_simcontext::phase_evaluate;
    do {
        if (std::exchange(has_agenda, false)) {
            if (!run_agenda_batch()) return;
            leave_processes();
        } else if (Process* first = parts.runnable->methods.next_batch()) {
            if (!run_method_batch(first)) return;
            leave_processes();
        }
        if (parts.runnable->threads.next_batch()) {
            Process::m_last_created_process_p = nullptr;
            batch_deadline = deadline;
            switch_to(next_fiber());
            batch_deadline = 0;
        }
    } while (TWETO_RARELY(parts.runnable->has_newcomers()) && !is_abandoned());
}

// Returns false after sc_stop.
[[gnu::noinline]] bool finish_update() {
    drop_wake_lists();
    if (!parts.observers->of_updates.is_empty()) tell_update_observers();
    context().m_execution_phase = sc_simcontext::phase_notify;
    if (context().m_something_to_trace) context().trace_cycle(true);
    return !context().m_forced_stop;
}

TWETO_INLINE void run_updates() {
    context().m_execution_phase = sc_simcontext::phase_update;
    enter_updates(std::exchange(parts.channels->m_update_list_p, parts.end_of_updates));
}

[[gnu::noinline]] bool update_with_care(std::uint64_t step) {
    drop_wake_lists();
    attend_if_wanted();
    if (is_abandoned()) return false;
    bury_processes();
    context().m_change_stamp += step;
    context().m_execution_phase = sc_simcontext::phase_update;
    if (has_async_requests())
        parts.channels->perform_update();
    else if (has_updates())
        run_updates();
    return finish_update();
}

// `step` is 1 if a process has run, and 0 otherwise. Returns false after sc_stop or an error.
TWETO_INLINE bool update(std::uint64_t step) {
    if (needs_care(context())) return update_with_care(step);
    context().m_change_stamp += step;
    if (has_updates()) {
        run_updates();
        if (needs_care(context())) return finish_update();
    }
    context().m_execution_phase = sc_simcontext::phase_notify;
    return true;
}

// From the last to the first. Firing one can cancel another, which rearranges the list in passing.
TWETO_INLINE void fire_delta_events() {
    List<sc_event>& events = delta_events();
    const Firing<> fire;
    sc_event **first = events.begin, **at = events.end;
    do fire(**--at);
    while (at != first);
    events.end = events.begin;
}

// Runs delta cycles until nothing is runnable. Only the first can have an empty evaluation.
TWETO_INLINE void settle(Ticks deadline, std::uint64_t step) {
    for (bool has_agenda = false; evaluate(deadline, has_agenda), update(step); step = 1) {
        has_agenda = false;
        if (!delta_events().is_empty()) {
            if (may_use_wake_lists() && !context().m_paused)
                has_agenda = fire_by_wake_lists();
            else
                fire_delta_events();
        }
        context().m_delta_count += step;
        if (!has_agenda && (parts.runnable->is_empty() || TWETO_RARELY(context().m_paused))) break;
    }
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

TWETO_INLINE void step_to(Ticks time) {
    if (TWETO_RARELY(has_time_observers()) && trace_step() == TraceStep::Refused)
        return drop_wake_lists(), context().do_timestep(time_of(time));
    move_time(time);
}

// Fires timed events until one wakes a process. Returns whether the slice goes on.
TWETO_INLINE bool advance(Ticks deadline, bool& is_busy) {
    sc_ppq_base& heap = *parts.timeline;
    Ticks time = now();
    do {
        Timed* first = first_pending(heap);
        if (TWETO_RARELY(!first)) {
            is_busy = false;
            return !parts.channels->async_suspend() && time < deadline;
        }
        time = first->time;
        if (time > deadline) return false;
        if (time > now()) step_to(time);
        do {
            first = slots(heap)[1];
            remove_first(heap);
            sc_event* event = first->event;
            recycle(first);
            if (event) Firing<>()(*event);
        } while (heap.m_heap_size != 0 && slots(heap)[1]->time == time);
    } while (parts.runnable->is_empty());
    is_busy = true;
    return time < deadline;
}

// Between two times, the cycle has no state of its own, so another can take over.
[[gnu::cold, gnu::noinline]] void enter_cycle(Ticks deadline) {
    attendant.has_new_cycle = false;
    phases.cycle(deadline);
}

// What is due at the very end of a slice becomes runnable, and runs in the next one.
[[gnu::noinline]] void simulate(Ticks deadline) {
    context().m_in_simulator_control = true;
    context().m_paused = false;
    for (bool is_busy = !parts.runnable->is_empty();;) {
        settle(deadline, is_busy);
        if (TWETO_RARELY(context().m_forced_stop)) return context().do_sc_stop_action();
        if (TWETO_RARELY(context().m_paused)) {
            tell_of_pause();
            break;
        }
        if (!advance(deadline, is_busy)) break;
        if (TWETO_RARELY(attendant.has_new_cycle) && !context().m_paused)
            return enter_cycle(deadline);
    }
    context().m_execution_phase = sc_simcontext::phase_evaluate;
    context().m_in_simulator_control = false;
    tell_of_return();
}

} // namespace
} // namespace tweto
