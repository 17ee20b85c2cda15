// Signals and clocks. The library holds the code of clocks, and of signals of bool and sc_logic.
#pragma once
#include "events.h"
#include <typeinfo>

namespace tweto {
namespace {

TWETO_INLINE bool is_idle(const sc_event* event) {
    return !event || event->m_notify_type == sc_event::NONE;
}

TWETO_INLINE void announce(sc_event* event) {
    if (event) post_delta(*event);
}

// Exact, because the kernel grows the list only for an event that does not fit.
TWETO_INLINE bool has_room_for(const sc_event* one, const sc_event* other) {
    std::ptrdiff_t room = delta_events().limit - delta_events().end;
    return !TWETO_RARELY(room < 2) || room >= !!one + !!other;
}

// Only the loop of a channel's own context updates it.
void note_change(sc_signal_channel* signal) {
    if (sc_event* event = signal->m_change_event_p) {
        if (TWETO_RARELY(!is_idle(event)) || TWETO_RARELY(delta_events().is_full()))
            return signal->do_update();
        post_delta(*event);
    }
    signal->m_change_stamp = context().m_change_stamp;
}

const sc_event& change_event(const sc_signal_channel* signal) {
    if (TWETO_RARELY(!signal->m_change_event_p)) return signal->value_changed_event();
    return *signal->m_change_event_p;
}

// Bodies for the virtual functions of one such signal. A qualified call has the header's code.
template <class T, sc_writer_policy policy> struct Wire {
    using Signal = sc_signal<T, policy>;
    using Base = sc_signal_t<T, policy>;

    [[gnu::flatten]] static const T& read(const Signal* signal) { return signal->Base::read(); }
    [[gnu::flatten]] static bool event(const Signal* signal) { return signal->Base::event(); }
    [[gnu::flatten]] static bool posedge(const Signal* signal) { return signal->Signal::posedge(); }
    [[gnu::flatten]] static bool negedge(const Signal* signal) { return signal->Signal::negedge(); }
    [[gnu::flatten]] static void write(Signal* signal, const T& value) {
        signal->Base::write(value);
    }

    [[gnu::flatten]] static void write_through(sc_signal_write_if<T>* port, const T& value) {
        write(static_cast<Signal*>(port), value);
    }

    static const sc_event& changes(const Signal* signal) { return change_event(signal); }

    template <bool rising> static const sc_event& edge(const Signal* signal) {
        sc_event* event = rising ? signal->m_posedge_event_p : signal->m_negedge_event_p;
        if (TWETO_RARELY(!event))
            return rising ? signal->Signal::posedge_event() : signal->Signal::negedge_event();
        return *event;
    }

    static void update(sc_prim_channel* channel) {
        auto* signal = static_cast<Signal*>(channel);
        signal->Signal::policy_type::update();
        const T level = signal->m_new_val;
        if (level == signal->m_cur_val) return;
        sc_event* change = signal->m_change_event_p;
        sc_event* edge = level == T(true)    ? signal->m_posedge_event_p
                         : level == T(false) ? signal->m_negedge_event_p
                                             : nullptr;
        if (TWETO_RARELY(resets_processes(signal) || !is_idle(change) || !is_idle(edge) ||
                         !has_room_for(change, edge)))
            return signal->Signal::do_update();
        announce(change);
        announce(edge);
        signal->m_change_stamp = context().m_change_stamp;
        signal->m_cur_val = level;
    }

    TWETO_INLINE static bool resets_processes(const Signal* signal) {
        if constexpr (std::is_same_v<T, bool>) return signal->m_reset_p;
        return false;
    }
};

// A clock's two processes are spawned functors, and each holds the clock's address here.
constexpr std::size_t CLOCK_IN_HOST = SC_VERSION_MAJOR == 2 ? 8 : 24;

TWETO_INLINE sc_clock* clock_of(const void* host) {
    return *reinterpret_cast<sc_clock* const*>(static_cast<const char*>(host) + CLOCK_IN_HOST);
}

template <bool level> void drive_clock(void* host) {
    sc_clock* clock = clock_of(host);
    if (level)
        post(clock->m_next_negedge_event, clock->m_negedge_time.value());
    else
        post(clock->m_next_posedge_event, clock->m_posedge_time.value());
    clock->m_new_val = level;
    clock->request_update();
}

// The body for `process` if it is one of a clock's, and otherwise zero.
Address clock_entry(Process* process) {
    sc_process_host* host = process->m_semantics_host_p;
    if (!process->m_free_host || process->m_static_events.size() != 1) return 0;
    auto is = [&](const char* name) { return std::strcmp(typeid(*host).name(), name) == 0; };
    bool is_edge = SC_VERSION_MAJOR == 2
                       ? is("N7sc_core15sc_spawn_objectINS_25sc_clock_posedge_callbackEEE") ||
                             is("N7sc_core15sc_spawn_objectINS_25sc_clock_negedge_callbackEEE")
                       : is("N7sc_core15sc_spawn_objectISt5_BindIFMNS_8sc_clockEFvvEPS2_EEEE");
    if (!is_edge) return 0;
    auto drives = [&](const sc_event& event, const char* suffix) {
        return process->m_static_events[0] == &event && std::strstr(process->basename(), suffix);
    };
    if (drives(clock_of(host)->m_next_posedge_event, "_posedge_action"))
        return address_of(&drive_clock<true>);
    if (drives(clock_of(host)->m_next_negedge_event, "_negedge_action"))
        return address_of(&drive_clock<false>);
    return 0;
}

} // namespace
} // namespace tweto
