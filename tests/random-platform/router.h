// Forwards each transaction to the window that holds its address. With a remap period, it now and
// then points the window in use at the next port.
#pragma once
#include "decoders.h"
#include "digest.h"
#include "payloads.h"
#include "sockets.h"

template <template <class> class Input, class Output, class Decoder>
class Router : public sc_module {
public:
    Router(sc_module_name, unsigned inputs, unsigned outputs, unsigned latency_ns,
           unsigned remap_period)
        : in(this, inputs), out(outputs), latency(latency_ns, SC_NS), remap_period(remap_period) {}
    auto& input(unsigned index) { return in[index]; }
    template <class Peer> void map(uint64_t base, uint64_t size, Peer& peer) {
        decoder.add({base, size, ports++});
        out.bind_next(peer);
    }

    void transport(Payload& p, sc_time& delay) {
        const uint64_t address = p.get_address();
        Window* window = decoder.find(address);
        if (!window) return p.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        if (remap_period && ++routed % remap_period == 0) window->port = (window->port + 1) % ports;
        Trail::mark(p, window->port);
        delay += latency;
        p.set_address(address - window->base);
        out[window->port]->b_transport(p, delay);
        p.set_address(address);
    }
    unsigned debug(Payload& p) {
        const Window* window = decoder.find(p.get_address());
        if (!window) return 0;
        p.set_address(p.get_address() - window->base);
        return out[window->port]->transport_dbg(p);
    }
    void tagged_transport(int tag, Payload& p, sc_time& delay) {
        tags.add(tag);
        transport(p, delay);
    }
    unsigned tagged_debug(int tag, Payload& p) {
        tags.add(tag);
        return debug(p);
    }

private:
    void end_of_simulation() override { tags.print(name()); }

    Input<Router> in;
    Output out;
    Decoder decoder;
    sc_time latency;
    unsigned remap_period, ports = 0, routed = 0;
    Digest tags;
};
