// The channels that actors share.
#pragma once

#include "wire.h"

#include <tlm>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/peq_with_get.h>

// A primitive channel of the user's own, which logs its place in the update phase.
class Accumulator : public sc_prim_channel {
public:
    void add(unsigned value, bool is_async) {
        sum += value;
        is_async ? async_request_update() : request_update();
    }

    sc_event updated;

private:
    void update() override {
        Journal::stamp(name(), "updated");
        Journal::note("sum", sum);
        if (sum % 3 > 0) updated.notify(nanoseconds(sum % 3 - 1));
    }

    unsigned sum = 0;
};

struct Channels : sc_module {
    Channels(sc_module_name, Journal& journal, Dice& dice)
        : fifo(dice.between(1, 4)), semaphore(dice.between(1, 2)), journal(journal) {
        for (unsigned count = dice.between(2, 6); count > 0; --count)
            wires.push_back(make_wire(dice));
        for (unsigned index = 0; index < std::size(payloads); ++index)
            payloads[index].set_address(index);
    }

    const sc_event& event(Dice& dice) {
        switch (dice.below(10)) {
        case 0:
            return dice.one_in(2) ? fifo.data_written_event() : fifo.data_read_event();
        case 1:
            return queue.default_event();
        case 2:
            return peq_with_get.get_event();
        case 3:
            return dice.pick(accumulators).updated;
        default:
            return dice.pick(wires)->event(dice);
        }
    }

    void deliver(tlm::tlm_generic_payload& payload, const tlm::tlm_phase&) {
        journal.activation("delivered");
        Journal::note("payload", payload.get_address());
    }

    std::vector<Wire*> wires;
    sc_signal<bool, SC_UNCHECKED_WRITERS> resets[2];
    Accumulator accumulators[2];
    sc_fifo<int> fifo;
    sc_mutex mutex;
    sc_semaphore semaphore;
    sc_event_queue queue{"queue"};
    tlm::tlm_generic_payload payloads[8];
    tlm_utils::peq_with_get<tlm::tlm_generic_payload> peq_with_get{"peq_with_get"};
    tlm_utils::peq_with_cb_and_phase<Channels> peq_with_callback{this, &Channels::deliver};
    Journal& journal;
};
