// Every kind of socket behind one shape. An input delivers to its owner's `transport` and `debug`,
// or to their tagged forms. Indexing an output gives the interface of one target.
#pragma once
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <deque>
#include <vector>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

template <class Socket> class UntaggedSockets {
public:
    template <class Owner> UntaggedSockets(Owner* owner, unsigned count) : sockets(count) {
        for (Socket& socket : sockets) {
            socket.register_b_transport(owner, &Owner::transport);
            socket.register_transport_dbg(owner, &Owner::debug);
        }
    }
    Socket& operator[](unsigned index) { return sockets[index]; }

private:
    std::vector<Socket> sockets;
};

template <class Socket> class TaggedSockets {
public:
    template <class Owner> TaggedSockets(Owner* owner, unsigned count) : sockets(count) {
        for (unsigned i = 0; i < count; ++i) {
            sockets[i].register_b_transport(owner, &Owner::tagged_transport, 3 * i + 1);
            sockets[i].register_transport_dbg(owner, &Owner::tagged_debug, 5 * i + 2);
        }
    }
    Socket& operator[](unsigned index) { return sockets[index]; }

private:
    std::vector<Socket> sockets;
};

template <class Owner> using SimpleInput = UntaggedSockets<tlm_utils::simple_target_socket<Owner>>;
template <class Owner>
using TaggedInput = TaggedSockets<tlm_utils::simple_target_socket_tagged<Owner>>;
template <class Owner>
using PassthroughInput = UntaggedSockets<tlm_utils::passthrough_target_socket<Owner>>;
template <class Owner>
using TaggedPassthroughInput = TaggedSockets<tlm_utils::passthrough_target_socket_tagged<Owner>>;

template <class Owner> class MultiInput {
public:
    MultiInput(Owner* owner, unsigned) {
        socket.register_b_transport(owner, &Owner::tagged_transport);
        socket.register_transport_dbg(owner, &Owner::tagged_debug);
    }
    auto& operator[](unsigned) { return socket; }

private:
    tlm_utils::multi_passthrough_target_socket<Owner> socket;
};

template <class Owner> class PlainInput {
public:
    PlainInput(Owner* owner, unsigned count) {
        for (unsigned i = 0; i < count; ++i) forwarders.emplace_back(owner, i);
    }
    auto& operator[](unsigned index) { return forwarders[index].socket; }

private:
    struct Forwarder : tlm::tlm_fw_transport_if<> {
        tlm::tlm_target_socket<> socket;
        Owner* owner;
        int tag;
        Forwarder(Owner* owner, int tag) : owner(owner), tag(tag) { socket.bind(*this); }
        void b_transport(Payload& p, sc_time& delay) override {
            owner->tagged_transport(tag, p, delay);
        }
        unsigned transport_dbg(Payload& p) override { return owner->tagged_debug(tag, p); }
        bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi&) override { return false; }
        tlm::tlm_sync_enum nb_transport_fw(Payload&, tlm::tlm_phase&, sc_time&) override {
            return tlm::TLM_COMPLETED;
        }
    };
    std::deque<Forwarder> forwarders;
};

struct PlainInitiatorSocket : tlm::tlm_initiator_socket<> {
    struct Backward : tlm::tlm_bw_transport_if<> {
        void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
        tlm::tlm_sync_enum nb_transport_bw(Payload&, tlm::tlm_phase&, sc_time&) override {
            return tlm::TLM_COMPLETED;
        }
    } backward;
    PlainInitiatorSocket() { bind(backward); }
};

template <class Socket> class SingleSockets {
public:
    explicit SingleSockets(unsigned count) : sockets(count) {}
    template <class Peer> void bind_next(Peer& peer) { sockets.at(bound++).bind(peer); }
    auto* operator[](unsigned index) { return sockets[index].operator->(); }

private:
    std::vector<Socket> sockets;
    unsigned bound = 0;
};

using SimpleOutput = SingleSockets<tlm_utils::simple_initiator_socket<sc_module>>;
using TaggedOutput = SingleSockets<tlm_utils::simple_initiator_socket_tagged<sc_module>>;
using PlainOutput = SingleSockets<PlainInitiatorSocket>;

class MultiOutput {
public:
    explicit MultiOutput(unsigned) {}
    template <class Peer> void bind_next(Peer& peer) { socket.bind(peer); }
    auto* operator[](unsigned index) { return socket[index]; }

private:
    tlm_utils::multi_passthrough_initiator_socket<sc_module> socket;
};
