// Carries writes to a RISC-V timer's `mtime` to the `time` CSR of the cores that the timer serves.
#pragma once
#include <algorithm>
#include <cstdint>
#include <systemc>
#include <vector>

namespace tweto {
inline namespace v1 {

class [[gnu::visibility("default")]] MachineTime {
public:
    explicit MachineTime(const sc_core::sc_module& timer) : timer(timer) { all.push_back(this); }
    MachineTime(const MachineTime&) = delete;
    MachineTime& operator=(const MachineTime&) = delete;
    ~MachineTime() { all.erase(std::find(all.begin(), all.end(), this)); }

    // Once elaboration has ended: that of the timer that drives one of `wires`, or else of the
    // platform's only timer. Null if there is neither.
    static const MachineTime* find(std::initializer_list<const sc_core::sc_port_base*> wires) {
        if (all.size() == 1) return all[0];
        for (const sc_core::sc_port_base* wire : wires)
            for (const MachineTime* time : all)
                if (time->drives(wire->get_interface())) return time;
        return nullptr;
    }

    // The timer calls this with the new value of `mtime`.
    void set(uint64_t mtime) {
        written = mtime;
        written_at = sc_core::sc_time_stamp();
    }

    // What to add to the number of ticks since reset.
    uint64_t offset(const sc_core::sc_time& tick) const {
        return written - written_at.value() / tick.value();
    }

private:
    bool drives(const sc_core::sc_interface* wire) const {
        for (sc_core::sc_object* child : timer.get_child_objects())
            if (auto* port = dynamic_cast<sc_core::sc_port_base*>(child))
                if (port->get_interface() == wire) return true;
        return false;
    }

    static inline std::vector<const MachineTime*> all;
    const sc_core::sc_module& timer;
    uint64_t written = 0;
    sc_core::sc_time written_at;
};

} // namespace v1
} // namespace tweto
