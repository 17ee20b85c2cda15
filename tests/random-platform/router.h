// Forwards each transaction to the window that holds its address. With a remap period, it now and
// then points the window in use at the next port.
#pragma once
#include "changes.h"
#include "decoders.h"
#include "digest.h"
#include "payloads.h"
#include "sockets.h"

template <template <class> class Input, class Output, class Decoder, unsigned remap_period>
class Router : public sc_module {
public:
    Router(sc_module_name, unsigned inputs, unsigned outputs, unsigned latency_ns)
        : in(this, inputs), out(outputs), latency(latency_ns, SC_NS) {}
    auto& input(unsigned index) { return in[index]; }
    template <class Peer> void map(uint64_t base, uint64_t size, Peer& peer) {
        decoder.add({base, size, ports++});
        out.bind_next(peer);
    }

    void transport(Payload& p, sc_time& delay) {
        const uint64_t address = p.get_address();
        Window* window = decoder.find(address);
        if (!window) return p.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        if constexpr (remap_period != 0)
            if (++routed % remap_period == 0) window->port = (window->port + 1) % ports;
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
    void end_of_elaboration() override {
        add_knob([this](unsigned n) { return assignment(window(n).port, n / 64 % ports); });
        add_knob([this](unsigned n) { return assignment(window(n).size, window(n).size / 2); });
        add_knob([this](unsigned n) { return assignment(window(n).base, window(n).base + 16); });
        add_knob([this](unsigned n) {
            spare_latency = sc_time(n % 9, SC_NS);
            return exchange_of(latency, spare_latency);
        });
        // The map moves to new memory, and the next move frees what it leaves behind.
        add_knob([this](unsigned n) {
            spare_decoder = Decoder(decoder);
            spare_decoder.at(n % ports).port = n / 64 % ports;
            return exchange_of(decoder, spare_decoder);
        });
    }
    Window& window(unsigned n) { return decoder.at(n % ports); }
    void end_of_simulation() override { tags.print(name()); }

    Input<Router> in;
    Output out;
    Decoder decoder, spare_decoder;
    sc_time latency, spare_latency;
    unsigned ports = 0, routed = 0;
    Digest tags;
};
