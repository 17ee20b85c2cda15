// All that a generated platform needs: the models, and the simulation that runs them.
#pragma once
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "initiators.h"
#include "router.h"
#include "targets.h"

inline void set_quantum(unsigned ns) {
    tlm::tlm_global_quantum::instance().set(sc_time(ns, SC_NS));
}

template <class Platform> int simulate() {
    Platform platform("platform");
    sc_start();
    sc_stop(); // Routers and targets print in `end_of_simulation`.
    process_order.print("process order");
    return 0;
}
