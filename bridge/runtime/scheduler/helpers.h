// Lists the scheduler's functions for the optimiser.
#pragma once
#include "../helpers/symbols.h"
#include "cycle.h"
#include "signals.h"

// `type` and `argument` are how the mangled names spell T, as a template's argument and as write's.
#define TWETO_WIRE(T, policy, type, argument)                                                      \
    TWETO_MEMBER(T, policy, "_ZNK7sc_core11sc_signal_tI" type, "4readEv", read),                   \
        TWETO_MEMBER(T, policy, "_ZNK7sc_core11sc_signal_tI" type, "5eventEv", event),             \
        TWETO_MEMBER(T, policy, "_ZNK7sc_core11sc_signal_tI" type, "19value_changed_eventEv",      \
                     changes),                                                                     \
        TWETO_MEMBER(T, policy, "_ZN7sc_core11sc_signal_tI" type, "5writeERK" argument, write),    \
        TWETO_MEMBER(T, policy, "_ZThn8_N7sc_core11sc_signal_tI" type, "5writeERK" argument,       \
                     write_through),                                                               \
        TWETO_MEMBER(T, policy, "_ZThn16_N7sc_core9sc_signalI" type, "6updateEv", update),         \
        TWETO_MEMBER(T, policy, "_ZNK7sc_core9sc_signalI" type, "7posedgeEv", posedge),            \
        TWETO_MEMBER(T, policy, "_ZNK7sc_core9sc_signalI" type, "7negedgeEv", negedge),            \
        TWETO_MEMBER(T, policy, "_ZNK7sc_core9sc_signalI" type, "13posedge_eventEv", edge<true>),  \
        TWETO_MEMBER(T, policy, "_ZNK7sc_core9sc_signalI" type, "13negedge_eventEv", edge<false>)
#define TWETO_MEMBER(T, policy, prefix, member, body)                                              \
    Helper {                                                                                       \
        TWETO_SYMBOL(prefix "LNS_16sc_writer_policyE" #policy "EE" member),                        \
            address_of(&Wire<T, sc_writer_policy(policy)>::body), Role::Scheduler                  \
    }
#define TWETO_WIRES(T, type, argument)                                                             \
    TWETO_WIRE(T, 0, type, argument), TWETO_WIRE(T, 1, type, argument),                            \
        TWETO_WIRE(T, 3, type, argument)

namespace tweto {
namespace {

template <class... Arguments> using Call = void (*)(Arguments..., sc_simcontext*);

Helper scheduler_helper(std::size_t index) {
    auto replaces = [](auto real, auto body) { return helper(real, body, Role::Scheduler); };
    auto own = [](auto body, Role role) { return helper(body, body, role); };
    const Helper helpers[] = {
        replaces(static_cast<Call<const sc_time&>>(&sc_core::wait), &wait_for_time),
        replaces(static_cast<Call<const sc_event&>>(&sc_core::wait), &wait_for_event),
        replaces(static_cast<Call<const sc_event_or_list&>>(&sc_core::wait), &wait_for_any),
        replaces(static_cast<void (sc_event_list::*)(const sc_event&)>(&sc_event_list::push_back),
                 &add_to_list),
        replaces(static_cast<Call<>>(&sc_core::wait), &wait_for_trigger),
        replaces(static_cast<Call<int>>(&sc_core::wait), &wait_for_cycles),
        replaces(static_cast<Call<const sc_time&>>(&next_trigger), &trigger_after),
        replaces(static_cast<Call<const sc_event&>>(&next_trigger), &trigger_on),
        replaces(static_cast<void (sc_event::*)()>(&sc_event::notify), &notify),
        replaces(static_cast<void (sc_event::*)(const sc_time&)>(&sc_event::notify), &notify_after),
        replaces(&sc_signal_channel::do_update, &note_change),
        replaces(&sc_signal_channel::value_changed_event, &change_event),
        TWETO_WIRES(bool, "b", "b"),
        TWETO_WIRES(sc_dt::sc_logic, "N5sc_dt8sc_logicE", "S2_"),
        own(&drive_clock<true>, Role::Scheduler),
        own(&drive_clock<false>, Role::Scheduler),
        own(&run_methods, Role::Scheduler),
        own(&simulate, Role::Scheduler),
        own(&fire_by_wake_lists, Role::Scheduler),
        own(&run_agenda, Role::Scheduler),
        own(&update_channels, Role::Scheduler),
        own(&notify_later, Role::Scheduler),
        own(&pass_through, Role::Scheduler),
        own(&call_entry, Role::Native),
        own(&virtual_entry, Role::Native),
        own(&enter_cycle, Role::Native),
        own(&absorb_exception, Role::Native),
        own(&resume_methods, Role::Native),
        own(&finish_update, Role::Native),
        own(&update_with_care, Role::Native),
        own(&open_fanout, Role::Native),
        own(&make_wake_list, Role::Native),
        own(&fire_rest_without_wake_lists, Role::Native),
        own(&tell_of_pause, Role::Native),
        own(&tell_of_return, Role::Native),
        own(&enter_methods, Role::Native),
        own(&enter_updates, Role::Native),
        own(&enter_agenda, Role::Native),
        own(&call_node, Role::Native),
        own(&close_fanout, Role::Native),
        own(&sc_event_queue::fire_event, Role::Native),
        own(&sleep, Role::Native),
        own(&trace_step, Role::Native),
        own(&notify_now, Role::Native),
        own(&notify_slowly, Role::Native),
        own(&arm_timeout, Role::Native),
    };
    return listed(helpers, index);
}

} // namespace
} // namespace tweto
