// The kinds of process that send traffic: threads, spawned threads and methods.
#pragma once
#include "changes.h"
#include "sockets.h"
#include "timings.h"
#include "traffic.h"

template <class Output> class Initiator : public sc_module {
public:
    template <class Peer> void bind(Peer& peer) { out.bind_next(peer); }

protected:
    template <class Stream, class Timing>
    void send(Stream& traffic, Timing& timing, unsigned count) {
        for (unsigned i = 0; i < count; ++i) {
            offer_moment(Place::Initiator);
            sc_time delay = timing.offset();
            traffic.next([&](Payload& p) { out[0]->b_transport(p, delay); });
            traffic.results.add(delay.value());
            timing.advance(delay);
        }
        traffic.results.print(sc_get_current_process_handle().name());
    }

    Output out{1};
};

// Keeps its state in members.
template <class Output, class Payloads, class Extension, class Timing>
class ThreadInitiator : public Initiator<Output> {
public:
    SC_HAS_PROCESS(ThreadInitiator);
    ThreadInitiator(sc_module_name, unsigned seed, unsigned count, unsigned span)
        : traffic(seed, span), count(count) {
        SC_THREAD(run);
    }

private:
    void run() { this->send(traffic, timing, count); }

    Traffic<Payloads, Extension> traffic;
    Timing timing;
    unsigned count;
};

// Keeps its state on the stacks of two threads. The first spawns the second while running.
template <class Output, class Payloads, class Extension, class Timing>
class SpawningInitiator : public Initiator<Output> {
public:
    SpawningInitiator(sc_module_name, unsigned seed, unsigned count, unsigned span) {
        auto early = [this, seed, count, span] {
            sc_spawn([this, seed, count, span] { run(seed + 1, count / 4, span); }, "late");
            run(seed, count - count / 4, span);
        };
        sc_spawn(early, "early");
    }

private:
    void run(unsigned seed, unsigned count, unsigned span) {
        Traffic<Payloads, Extension> traffic(seed, span);
        Timing timing;
        this->send(traffic, timing, count);
    }
};

// Uses debug transport, because a target may wait in `b_transport` and a method must not.
template <class Output, class Payloads, class Extension>
class MethodInitiator : public Initiator<Output> {
public:
    SC_HAS_PROCESS(MethodInitiator);
    MethodInitiator(sc_module_name, unsigned seed, unsigned count, unsigned span)
        : traffic(seed, span), remaining(count) {
        SC_METHOD(step);
    }

private:
    void step() {
        if (remaining-- == 0) return traffic.results.print(this->name());
        offer_moment(Place::Initiator);
        traffic.next([&](Payload& p) { traffic.results.add(this->out[0]->transport_dbg(p)); });
        sc_core::next_trigger(remaining % 4 * 5, SC_NS);
    }

    Traffic<Payloads, Extension> traffic;
    unsigned remaining;
};
