// Condenses what a model has seen into one printable number.
#pragma once
#include <systemc>
#include <cstdint>
#include <iostream>
using namespace sc_core;

class Digest {
public:
    void add(uint64_t value) { hash = (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15; }
    void print(const char* name) const {
        std::cout << name << ' ' << std::hex << hash << std::dec << " at " << sc_time_stamp()
                  << " delta " << sc_delta_count() << '\n';
    }

private:
    uint64_t hash = 1;
};

// Every initiator adds to this, so it depends on the order in which processes run.
inline Digest process_order;
