// Signals of every type and writer policy, behind one interface.
#pragma once

#include "journal.h"

#include <type_traits>

// An actor's number, or that of sc_main.
using Writer = int;
constexpr Writer main_writer = -1;

class Wire {
public:
    virtual ~Wire() = default;
    virtual void write(unsigned value, Writer writer, bool is_spawned) = 0;
    virtual void observe() const = 0;
    // The kernel makes each event at its first use, which may be in the middle of the run.
    virtual const sc_event& event(Dice& dice) const = 0;
    virtual void trace(sc_trace_file* file) const = 0;
};

template <class Signal> class WireOf : public Wire {
public:
    void write(unsigned value, Writer writer, bool is_spawned) override {
        // A resolved signal knows its drivers by address, and an ended process's is used again.
        if (std::is_same_v<Signal, sc_signal_resolved> && is_spawned) return;
        if (signal.get_writer_policy() == SC_ONE_WRITER) {
            if (owner == main_writer) owner = writer;
            if (owner != writer) return;
        }
        try {
            if constexpr (is_logic)
                signal.write(Value(sc_dt::sc_logic_value_t(value % 4)));
            else
                signal.write(Value(value % (is_bool ? 2 : 4)));
        } catch (const sc_report&) {
            Journal::note("writer-conflict");
        }
    }

    void observe() const override {
        const char* label = signal.event() ? "changed" : "held";
        if constexpr (is_logic)
            Journal::note(label, signal.read().value());
        else
            Journal::note(label, signal.read());
    }

    const sc_event& event([[maybe_unused]] Dice& dice) const override {
        if constexpr (is_logic || is_bool) {
            if (dice.one_in(2))
                return dice.one_in(2) ? signal.posedge_event() : signal.negedge_event();
        }
        return signal.value_changed_event();
    }

    void trace(sc_trace_file* file) const override { sc_trace(file, signal, signal.name()); }

private:
    using Value = std::decay_t<decltype(std::declval<Signal>().read())>;
    static constexpr bool is_logic = std::is_same_v<Value, sc_dt::sc_logic>;
    static constexpr bool is_bool = std::is_same_v<Value, bool>;

    Signal signal;
    Writer owner = main_writer;
};

Wire* make_wire(Dice& dice);
