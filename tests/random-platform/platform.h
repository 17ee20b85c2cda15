// All that a generated platform needs: the models, and the simulation that runs them.
#pragma once
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "initiators.h"
#include "router.h"
#include "targets.h"

inline void set_quantum(unsigned ns) {
    tlm::tlm_global_quantum::instance().set(sc_time(ns, SC_NS));
}

// Changes settings while the initiators wait.
struct Meddler : sc_module {
    SC_CTOR(Meddler) { SC_THREAD(run); }
    void run() {
        do {
            wait(3, SC_US);
            offer_moment(Place::OtherProcess);
        } while (sc_pending_activity());
    }
};

template <class Platform> int simulate(unsigned seed) {
    seed_changes(seed);
    Platform platform("platform");
    Meddler meddler("meddler");
    do {
        sc_start(7, SC_US);
        offer_moment(Place::Main);
    } while (sc_pending_activity());
    sc_stop(); // Routers and targets print in `end_of_simulation`.
    process_order.print("process order");
    return 0;
}
