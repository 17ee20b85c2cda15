// What a processor's model offers, so that gdb, instruction traces and reports of crashes work on
// it.
//
// The model derives from `sc_module` and then from `Core`, to whose constructor it passes `this`.
// Its thread makes these calls:
//
//     before_instruction(pc);              // gdb may change pc here
//     trace_instruction(pc, bits, length);
//     before_access(address, length, WRITE);
//     after_instruction();                 // before it waits for the kernel's time
//
// They do nothing unless `is_observed()`, so a core may keep a faster loop without them.
#pragma once
#include "monitor.h"
#include "payload.h"
#include <algorithm>
#include <optional>
#include <systemc>
#include <vector>

namespace tweto {
inline namespace v1 {

class Core {
public:
    enum Access : unsigned { READ = 1, WRITE = 2 };

    // A group of registers, with the names that gdb's manual gives under "Standard Target
    // Features".
    struct Feature {
        std::string name;
        std::vector<std::string> registers;
    };
    // Registers are numbered from 0, through all the features. One must be called "pc".
    struct Layout {
        // As for gdb's `set architecture`. The core is little-endian.
        std::string architecture;
        // Of each register: 32 or 64.
        unsigned bits = 32;
        std::vector<Feature> features;
    };
    // An exception whose handler has not returned.
    struct Fault {
        std::string cause;
        // All of them, as they were when it was raised.
        std::vector<uint64_t> registers;
    };

    virtual Layout register_layout() const = 0;
    virtual uint64_t read_register(unsigned number) const = 0;
    // Returns false if the register cannot be written.
    virtual bool write_register(unsigned number, uint64_t value) = 0;
    // Passes the payload to the socket's `transport_dbg`.
    virtual unsigned transport_debug(tlm::tlm_generic_payload& payload) = 0;
    // For a core that runs ahead of the kernel.
    virtual sc_core::sc_time local_time() const { return sc_core::sc_time_stamp(); }
    virtual std::optional<Fault> open_fault() const { return std::nullopt; }

    // Takes no time, and may span several targets. Returns how many bytes it moved.
    unsigned access_for_debugger(tlm::tlm_command command, uint64_t address, void* data,
                                 unsigned length) {
        unsigned done = 0;
        while (done < length) {
            tlm::tlm_generic_payload payload;
            prepare(payload, command, address + done, static_cast<char*>(data) + done,
                    length - done);
            unsigned moved = transport_debug(payload);
            if (moved == 0) break;
            done += moved;
        }
        return done;
    }

    struct Watchpoint {
        uint64_t address, length;
        unsigned kinds;
    };
    // What the monitor wants to hear of. Only the monitor changes it.
    struct Observation {
        const sc_core::sc_object& module;
        size_t number = 0;
        bool is_on = false, is_traced = false;
        sc_core::sc_time from{}, until{};
        // A held core executes nothing. A muted one runs, but waits where it would stop.
        bool is_stepping = false, is_held = false, is_muted = false;
        std::vector<uint64_t> breakpoints{};
        std::vector<Watchpoint> watchpoints{};

        bool breaks_at(uint64_t pc) const {
            return std::find(breakpoints.begin(), breakpoints.end(), pc) != breakpoints.end();
        }
        const Watchpoint* watching(uint64_t address, unsigned length, unsigned kinds) const {
            for (const Watchpoint& point : watchpoints)
                if ((point.kinds & kinds) &&
                    (address - point.address < point.length || point.address - address < length))
                    return &point;
            return nullptr;
        }
    } observation;

protected:
    explicit Core(const sc_core::sc_module* module) : observation{*module} {
        if (monitor) monitor->add(*this);
    }
    ~Core() = default;

    // Known from the constructor on, and fixed.
    bool is_observed() const { return observation.is_on; }

    // These three return whether the core stopped.
    bool before_instruction(uint64_t pc) {
        bool stops = observation.is_held || observation.breaks_at(pc);
        if (stops) monitor->reached(*this, pc);
        return stops;
    }
    bool before_access(uint64_t address, unsigned length, unsigned kinds) {
        bool stops = observation.watching(address, length, kinds);
        if (stops) monitor->accessing(*this, address, length, kinds);
        return stops;
    }
    // Also after a trap is taken.
    bool after_instruction() {
        bool stops = observation.is_stepping;
        if (stops) monitor->stepped(*this);
        return stops;
    }

    bool is_traced_now() const {
        if (!observation.is_traced) return false;
        sc_core::sc_time now = local_time();
        return now >= observation.from && now < observation.until;
    }
    // `length` is in bytes.
    void trace_instruction(uint64_t pc, uint32_t bits, unsigned length) const {
        if (is_traced_now()) monitor->executing(*this, pc, bits, length);
    }
    // Adds a line to the instruction trace, as for a trap.
    void trace_note(const std::string& text) const {
        if (is_traced_now()) monitor->note(*this, text);
    }
};

} // namespace v1
} // namespace tweto
