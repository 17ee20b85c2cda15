#pragma once
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <cstdint>
#include <systemc>

constexpr unsigned CELLS = 24, EVENTS = 4;

struct Design {
    sc_core::sc_clock clock{"clock", 10, sc_core::SC_NS};
    sc_core::sc_signal<uint32_t> wires[CELLS];
    sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS> reset{"reset"};
    sc_core::sc_event events[EVENTS];
    sc_core::sc_process_handle cells[CELLS];
    // A hash of every activation, in order.
    uint64_t order = 0;
    uint64_t dice = 1;

    void note(uint64_t what) { order = (order ^ order >> 29 ^ what) * 0x9e3779b97f4a7c15; }
    unsigned roll(unsigned sides) {
        dice = dice * 6364136223846793005 + 1442695040888963407;
        return (dice >> 33) % sides;
    }
};

// These have no bitcode.
void disturb(Design&);
void wait_and_disturb(Design&);
[[gnu::pure]] bool is_work_pending();
void add_native_processes(Design&);
