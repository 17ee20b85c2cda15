// Non-blocking transactions keep their phases, times and delta counts when the target switches
// between queued responses and early completion.
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

inline void reply(Payload& p, unsigned value) {
    std::memcpy(p.get_data_ptr(), &value, 4);
    p.set_response_status(tlm::TLM_OK_RESPONSE);
}

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    tlm_utils::peq_with_cb_and_phase<Target> queue{this, &Target::respond};
    bool early = false;
    SC_CTOR(Target) { in.register_nb_transport_fw(this, &Target::forward); }
    tlm::tlm_sync_enum forward(Payload& p, tlm::tlm_phase& phase, sc_time& delay) {
        if (early) {
            reply(p, ~p.get_address());
            delay += sc_time(1, SC_NS);
            return tlm::TLM_COMPLETED;
        }
        queue.notify(p, tlm::BEGIN_RESP, delay + sc_time(1, SC_NS) * (p.get_address() % 3));
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
    }
    void respond(Payload& p, const tlm::tlm_phase& queued) {
        tlm::tlm_phase phase = queued;
        sc_time delay(2, SC_NS);
        reply(p, p.get_address() * 3);
        in->nb_transport_bw(p, phase, delay);
    }
};

struct Initiator : sc_module {
    tlm_utils::simple_initiator_socket<Initiator> out{"out"};
    sc_event done;
    SC_CTOR(Initiator) {
        out.register_nb_transport_bw(this, &Initiator::backward);
        SC_THREAD(run);
    }
    tlm::tlm_sync_enum backward(Payload&, tlm::tlm_phase&, sc_time& delay) {
        done.notify(delay);
        return tlm::TLM_COMPLETED;
    }
    void run() {
        unsigned data = 0;
        Payload p;
        p.set_read();
        p.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
        p.set_data_length(4);
        p.set_streaming_width(4);
        for (unsigned i = 1, hash = 0; i <= 100000; ++i) {
            tlm::tlm_phase phase = tlm::BEGIN_REQ;
            sc_time delay;
            p.set_address(i);
            p.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
            if (out->nb_transport_fw(p, phase, delay) == tlm::TLM_COMPLETED)
                wait(delay);
            else
                wait(done);
            hash = hash * 31 + data;
            if (i % 25000 == 0)
                std::cout << hash << ' ' << phase << " at " << sc_time_stamp() << " delta "
                          << sc_delta_count() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Initiator initiator("initiator");
    Target target("target");
    initiator.out(target.in);
    sc_start(150, SC_US);
    target.early = true;
    sc_start(45, SC_US);
    target.early = false;
    sc_start();
    return 0;
}
