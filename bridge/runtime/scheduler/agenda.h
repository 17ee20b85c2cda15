// Fires delta events by their wake lists, and runs the agenda that they fill. See `fanout.h`.
#pragma once
#include "events.h"

namespace tweto {
namespace {

[[gnu::noinline, gnu::used]] void call_node(Address entry, void* receiver) {
    reinterpret_cast<void (*)(void*)>(entry)(receiver);
}

// The optimiser compiles this again, as it does the loops in `cycle.h`. A hand-over ends the agenda
// early.
void run_agenda(Node** at) {
    context().m_curr_proc_info.kind = SC_METHOD_PROC_;
    Node* node = *at;
    do {
        Process* method = node->process;
        __builtin_assume(method);
        context().m_curr_proc_info.process_handle = method;
        context().m_current_writer = checks_writers() ? method : nullptr;
        call_node(node->entry, node->receiver);
    } while ((node = *++at));
}

// Queues the agenda's methods as the kernel would have.
[[gnu::noinline]] void queue_agenda() {
    for (Node** at = fanout.agenda; *at; ++at) parts.runnable->methods.add((*at)->process);
    fanout.agenda[0] = nullptr;
}

// Methods that `at` has already woken are in the queue, and stay where they are.
[[gnu::noinline]] void fire_rest_without_wake_lists(sc_event** first, sc_event** at) {
    queue_agenda();
    if (fanout.lists_used == fanout.lists_size) close_fanout();
    const Firing<> fire;
    for (++at; at != first;) fire(**--at);
}

TWETO_ASIDE void wake_threads(sc_event& event) {
    Lane& threads = parts.runnable->threads;
    wake_static<true>(list<Process>(event.m_threads_static), threads);
    wake_dynamic<true, false>(list<Process>(event.m_threads_dynamic), event, threads);
}

// In the order of `fire_delta_events`, while no method is queued. Returns whether there is an
// agenda.
[[gnu::noinline]] bool fire_by_wake_lists() {
    List<sc_event>& events = delta_events();
    sc_event **first = events.begin, **at = events.end;
    const std::uint64_t stamp = context().m_change_stamp, round = ++fanout.round;
    const std::uint32_t epoch = fanout.epoch;
    const Address* const lists = fanout.lists;
    Node** end = fanout.agenda;
    do {
        sc_event& event = **--at;
        Tag tag;
        std::memcpy(&tag, &event.m_timed, sizeof tag);
        if (TWETO_RARELY(tag.epoch != epoch)) tag.list = make_wake_list(event);
        mark_fired(event, stamp);
        Address step;
        for (const Address* list = lists + tag.list; (step = *list) >= ENDINGS; ++list) {
            Node* node = reinterpret_cast<Node*>(step);
            if (TWETO_RARELY(node->round == round)) continue;
            node->round = round;
            *end++ = node;
        }
        if (!TWETO_RARELY(step != DONE)) continue;
        if (step == USE_KERNEL || !event.m_methods_dynamic.empty()) {
            *end = nullptr;
            fire_rest_without_wake_lists(first, at);
            *(end = fanout.agenda) = nullptr;
            break;
        }
        wake_threads(event);
    } while (at != first);
    events.end = events.begin;
    *end = nullptr;
    fanout.served += end - fanout.agenda;
    return end != fanout.agenda;
}

// Whether wake lists may be used for the delta events that are about to fire.
TWETO_INLINE bool may_use_wake_lists() {
    if (!fanout.is_open && (!TWETO_RARELY(--fanout.rest == 0) || !open_fanout())) return false;
    Lane& methods = parts.runnable->methods;
    return methods.last == methods.anchor && methods.batch == methods.end();
}

} // namespace
} // namespace tweto
