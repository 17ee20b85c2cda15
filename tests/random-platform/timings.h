// The ways in which a thread turns the delays of its transactions into waits.
#pragma once
#include <tlm_utils/tlm_quantumkeeper.h>
#include <utility>
using namespace sc_core;

struct WaitEachTime {
    sc_time offset() const { return SC_ZERO_TIME; }
    void advance(const sc_time& delay) { wait(delay); }
};

template <unsigned batch> class WaitInBatches {
public:
    sc_time offset() const { return pending; }
    void advance(const sc_time& delay) {
        pending = delay;
        if (++count % batch == 0) wait(std::exchange(pending, SC_ZERO_TIME));
    }

private:
    sc_time pending;
    unsigned count = 0;
};

class KeepQuantum {
public:
    sc_time offset() const { return keeper.get_local_time(); }
    void advance(const sc_time& delay) {
        keeper.set(delay);
        if (keeper.need_sync()) keeper.sync();
    }

private:
    tlm_utils::tlm_quantumkeeper keeper;
};
