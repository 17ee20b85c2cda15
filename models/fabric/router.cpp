#include "router.h"
#include <algorithm>
#include <tweto/model.h>
#include <tweto/payload.h>
#include <utility>

namespace tweto::models {
using namespace sc_core;

namespace {

unsigned bytes_spanned(const tlm::tlm_generic_payload& payload) {
    return is_streaming(payload) ? payload.get_streaming_width() : payload.get_data_length();
}

} // namespace

Router::Router(sc_module_name name, const Config& config) : sc_module(name), config(config) {
    in.register_b_transport(this, &Router::transport);
    in.register_nb_transport_fw(this, &Router::transport_nonblocking);
    in.register_transport_dbg(this, &Router::transport_debug);
    in.register_get_direct_mem_ptr(this, &Router::get_direct_pointer);
    out.register_nb_transport_bw(this, &Router::transport_back);
    out.register_invalidate_direct_mem_ptr(this, &Router::invalidate);
    control.register_b_transport(this, &Router::transport_control);
    control.register_nb_transport_fw(this, &Router::control_nonblocking);
}

void Router::add_window(const Window& window) {
    windows.push_back(window);
    sizes.push_back(window.size);
}

void Router::remap(size_t index, uint64_t base, bool is_enabled) {
    windows.at(index).base = base;
    windows[index].size = is_enabled ? sizes[index] : 0;
    invalidate_upstream(0, UINT64_MAX);
}

void Router::end_of_elaboration() {
    tlm_utils::multi_target_base_if<tlm::tlm_base_protocol_types>& socket = in;
    for (auto* binder : socket.get_binders()) {
        sc_port_base* port = binder->get_other_side();
        comes_from_router.push_back(port && dynamic_cast<Router*>(port->get_parent_object()));
    }
}

const Window* Router::find(uint64_t address, uint64_t length) const {
    for (const Window& window : windows)
        if (window.holds(address, length)) return &window;
    return nullptr;
}

void Router::transport(int from, tlm::tlm_generic_payload& payload, sc_time& delay) {
    uint64_t address = payload.get_address();
    unsigned length = bytes_spanned(payload);
    if (const Window* window = find(address, length)) {
        delay += config.latency;
        payload.set_address(window->translate(address));
        out[window->port]->b_transport(payload, delay);
        payload.set_address(address);
    } else {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    if (payload.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE)
        report_unmapped(from, payload.is_write(), address, length, delay);
}

tlm::tlm_sync_enum Router::transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                                 tlm::tlm_phase& phase, sc_time& delay) {
    if (phase != tlm::BEGIN_REQ) return responder.follow(in[from], phase);
    const Window* window = find(payload.get_address(), bytes_spanned(payload));
    Call call{from, payload, payload.get_address(), window ? std::optional(*window) : std::nullopt};
    if (responder.is_idle(in[from]) && advance(call, delay)) return tlm::TLM_COMPLETED;
    return responder.defer(in[from], payload, delay, [this, call](sc_time& later) mutable {
        while (!advance(call, later)) wait(lines[call.window->port].changed);
    });
}

bool Router::advance(Call& call, sc_time& delay) {
    tlm::tlm_generic_payload& payload = call.payload;
    if (call.window) {
        Line& line = lines[call.window->port];
        if (!call.ticket) call.ticket = line.next_ticket++;
        if (call.ticket != line.serving) return false;
        if (!std::exchange(call.is_sent, true)) send(call, line, delay + config.latency);
        if (!line.response) return false;
        delay = std::max(*line.response, sc_time_stamp()) - sc_time_stamp();
        payload.set_address(call.address);
        if (++line.serving != line.next_ticket) line.changed.notify(SC_ZERO_TIME);
    } else {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    if (payload.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE)
        report_unmapped(call.from, payload.is_write(), call.address, bytes_spanned(payload), delay);
    return true;
}

void Router::send(Call& call, Line& line, sc_time delay) {
    auto* target = out[call.window->port];
    line.response.reset();
    call.payload.set_address(call.window->translate(call.address));
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    tlm::tlm_sync_enum answer = target->nb_transport_fw(call.payload, phase, delay);
    bool has_responded = answer == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP;
    if (has_responded || answer == tlm::TLM_COMPLETED) line.response = sc_time_stamp() + delay;
    phase = tlm::END_RESP;
    if (has_responded) target->nb_transport_fw(call.payload, phase, delay);
}

tlm::tlm_sync_enum Router::transport_back(int port, tlm::tlm_generic_payload&,
                                          tlm::tlm_phase& phase, sc_time& delay) {
    if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
    lines[port].response = sc_time_stamp() + delay;
    lines[port].changed.notify(SC_ZERO_TIME);
    return tlm::TLM_COMPLETED;
}

void Router::report_unmapped(int from, bool is_write, uint64_t address, unsigned length,
                             sc_time delay) {
    // Only the router nearest to the initiator knows the address that the initiator used.
    if (comes_from_router[from] || config.unmapped == Unmapped::quiet || !warnings.wanted()) return;
    std::string text = "unmapped access: " + describe_access(is_write, address, length, delay);
    if (config.unmapped == Unmapped::stop) SC_REPORT_ERROR(name(), text.c_str());
    warnings.add(*this, text);
}

unsigned Router::transport_debug(int, tlm::tlm_generic_payload& payload) {
    const Window* window = find(payload.get_address(), 1);
    return window ? forward_for_debugger(payload, *window, *out[window->port]) : 0;
}

bool Router::get_direct_pointer(int, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    uint64_t address = payload.get_address();
    const Window* window = find(address, 1);
    if (!window) {
        dmi.set_start_address(address);
        dmi.set_end_address(address);
        return false;
    }
    uint64_t local = window->translate(address);
    payload.set_address(local);
    bool is_granted = out[window->port]->get_direct_mem_ptr(payload, dmi);
    payload.set_address(address);

    // The bytes on each side of the address that the target, the window and earlier windows leave.
    uint64_t below = std::min<uint64_t>(local - dmi.get_start_address(), address - window->base);
    uint64_t above = std::min<uint64_t>(dmi.get_end_address() - local,
                                        window->base + window->size - 1 - address);
    for (const Window* earlier = windows.data(); earlier != window; ++earlier) {
        if (earlier->size == 0) continue;
        if (earlier->base > address)
            above = std::min(above, earlier->base - address - 1);
        else
            below = std::min(below, address - earlier->base - earlier->size);
    }
    if (is_granted) dmi.set_dmi_ptr(dmi.get_dmi_ptr() + (local - dmi.get_start_address() - below));
    dmi.set_start_address(address - below);
    dmi.set_end_address(address + above);
    dmi.set_read_latency(dmi.get_read_latency() + config.latency);
    dmi.set_write_latency(dmi.get_write_latency() + config.latency);
    return is_granted;
}

void Router::invalidate(int port, sc_dt::uint64 start, sc_dt::uint64 end) {
    for (const Window& window : windows) {
        if (window.port != unsigned(port) || window.size == 0) continue;
        uint64_t first = std::max<uint64_t>(start, window.offset);
        uint64_t last = std::min<uint64_t>(end, window.offset + window.size - 1);
        uint64_t shift = window.base - window.offset;
        if (first <= last) invalidate_upstream(first + shift, last + shift);
    }
}

void Router::invalidate_upstream(uint64_t start, uint64_t end) {
    // Two routers may each have a window on the other.
    if (std::exchange(is_invalidating, true)) return;
    for (unsigned from = 0; from < in.size(); ++from)
        in[from]->invalidate_direct_mem_ptr(start, end);
    is_invalidating = false;
}

void Router::transport_control(tlm::tlm_generic_payload& payload, sc_time&) {
    uint64_t index = payload.get_address() / STRIDE, offset = payload.get_address() % STRIDE;
    if (index >= windows.size())
        return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (payload.get_data_length() != 4 || offset % 4 != 0 || payload.get_byte_enable_ptr())
        return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    const Window& window = windows[index];
    uint32_t registers[] = {uint32_t(window.base), uint32_t(window.base >> 32), window.size != 0,
                            uint32_t(sizes[index])};
    if (payload.is_read()) {
        std::memcpy(payload.get_data_ptr(), &registers[offset / 4], 4);
    } else if (payload.is_write()) {
        std::memcpy(&registers[offset / 4], payload.get_data_ptr(), 4);
        uint64_t base = uint64_t(registers[BASE_HIGH / 4]) << 32 | registers[BASE_LOW / 4];
        remap(index, base, registers[ENABLE / 4] & 1);
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

tlm::tlm_sync_enum Router::control_nonblocking(tlm::tlm_generic_payload& payload,
                                               tlm::tlm_phase& phase, sc_time& delay) {
    return complete_at_once(phase, [&] { transport_control(payload, delay); });
}

TWETO_MODEL(router, Router) {
    model.summary("A bus with an address map that can change while it runs");
    model.parameter("latency", &Router::Config::latency, "Added to each transaction");
    model.parameter("unmapped", &Router::Config::unmapped, "What follows an unmapped access")
        .one_of({"warn", "stop", "quiet"});
    model.target("in", &Router::in, "For any number of initiators");
    model.target("control", &Router::control, "Moves and disables windows").span(0x1000).optional();
    model.map(&Router::out, &Router::add_window);
}

} // namespace tweto::models
