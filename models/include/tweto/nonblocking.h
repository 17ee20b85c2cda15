// Helps a target that is written for blocking transport to answer `nb_transport_fw` too, by the
// rules of the base protocol.
#pragma once
#include <deque>
#include <functional>
#include <map>
#include <systemc>
#include <sysc/kernel/sc_spawn.h>
#include <tlm>

namespace tweto {
inline namespace v1 {

// For a target that never waits. `serve` does the access, and adds its latency to the delay.
template <class Serve> tlm::tlm_sync_enum complete_at_once(tlm::tlm_phase phase, Serve serve) {
    if (phase == tlm::BEGIN_REQ) serve();
    bool is_known = phase == tlm::BEGIN_REQ || phase == tlm::END_RESP;
    return is_known ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
}

// For a target that may have to wait. An initiator gets a thread at its first deferred request, so
// a platform that uses only blocking transport has no process more.
class Responder {
public:
    using Initiator = tlm::tlm_bw_transport_if<>;
    // Does the access, like `b_transport`.
    using Job = std::function<void(sc_core::sc_time& delay)>;

    // Only then may a request complete at once, since responses must not overlap.
    bool is_idle(Initiator* initiator) const {
        auto lane = lanes.find(initiator);
        return lane == lanes.end() || lane->second.requests.empty();
    }

    // Accepts a BEGIN_REQ. The job runs once `delay` has passed, and BEGIN_RESP follows it.
    tlm::tlm_sync_enum defer(Initiator* initiator, tlm::tlm_generic_payload& payload,
                             sc_core::sc_time delay, Job job) {
        auto [entry, is_new] = lanes.try_emplace(initiator);
        Lane& lane = entry->second;
        if (payload.has_mm()) payload.acquire();
        lane.requests.push_back({&payload, sc_core::sc_time_stamp() + delay, std::move(job)});
        lane.changed.notify(sc_core::SC_ZERO_TIME);
        if (is_new) sc_core::sc_spawn([initiator, &lane] { serve(*initiator, lane); });
        return tlm::TLM_ACCEPTED;
    }

    // For any phase but BEGIN_REQ.
    tlm::tlm_sync_enum follow(Initiator* initiator, tlm::tlm_phase phase) {
        if (phase != tlm::END_RESP) return tlm::TLM_ACCEPTED;
        if (auto lane = lanes.find(initiator); lane != lanes.end()) {
            lane->second.is_responding = false;
            lane->second.changed.notify(sc_core::SC_ZERO_TIME);
        }
        return tlm::TLM_COMPLETED;
    }

private:
    struct Request {
        tlm::tlm_generic_payload* payload;
        sc_core::sc_time due;
        Job job;
    };
    struct Lane {
        // The first stays here until its response has ended.
        std::deque<Request> requests;
        bool is_responding = false;
        sc_core::sc_event changed;
    };

    static void serve(Initiator& initiator, Lane& lane) {
        using namespace sc_core;
        while (true) {
            while (lane.requests.empty()) wait(lane.changed);
            Request& request = lane.requests.front();
            if (request.due > sc_time_stamp()) wait(request.due - sc_time_stamp());
            sc_time delay;
            request.job(delay);
            wait(delay);

            delay = SC_ZERO_TIME;
            tlm::tlm_phase phase = tlm::BEGIN_RESP;
            lane.is_responding = true;
            if (initiator.nb_transport_bw(*request.payload, phase, delay) == tlm::TLM_ACCEPTED)
                while (lane.is_responding) wait(lane.changed);
            if (request.payload->has_mm()) request.payload->release();
            lane.requests.pop_front();
        }
    }

    std::map<Initiator*, Lane> lanes;
};

} // namespace v1
} // namespace tweto
