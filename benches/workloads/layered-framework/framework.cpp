#include "framework.h"
#include <cstring>
#include <utility>
using namespace sc_core;

namespace {

// A framework registers the extensions of every protocol that it has, used or not.
template <unsigned PROTOCOL> struct Unused : tlm::tlm_extension<Unused<PROTOCOL>> {};

template <unsigned... PROTOCOLS>
unsigned register_extensions(std::integer_sequence<unsigned, PROTOCOLS...>) {
    return (Unused<PROTOCOLS>::ID + ...);
}

[[gnu::used]] const unsigned REGISTERED =
    register_extensions(std::make_integer_sequence<unsigned, 40>());

void show_tracers(const sc_object& socket, const Payload& payload) {
    for (Tracer* tracer : Tracer::all()) tracer->record(socket, payload);
}

} // namespace

std::vector<Tracer*>& Tracer::all() {
    static std::vector<Tracer*> tracers;
    return tracers;
}

void Component::receive(Payload& payload, const Sideband&, sc_time&) {
    payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
}

void Component::catch_up() {
    if (offset >= tlm::tlm_global_quantum::instance().get())
        wait(std::exchange(offset, SC_ZERO_TIME));
}

InitiatorSocket::InitiatorSocket(const char* name, Component& owner)
    : tlm_initiator_socket(name), owner(owner) {
    bind(static_cast<tlm_bw_transport_if&>(*this));
}

uint32_t InitiatorSocket::read(uint64_t address) {
    uint32_t value = 0;
    access(tlm::TLM_READ_COMMAND, address, value);
    return value;
}

void InitiatorSocket::write(uint64_t address, uint32_t value) {
    access(tlm::TLM_WRITE_COMMAND, address, value);
}

void InitiatorSocket::access(tlm::tlm_command command, uint64_t address, uint32_t& value) {
    Payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(4);
    payload.set_streaming_width(4);
    payload.set_extension(&sideband);
    forward(payload, owner.offset);
    payload.clear_extension(&sideband);
    if (payload.is_response_error()) SC_REPORT_ERROR(name(), payload.get_response_string().c_str());
    owner.catch_up();
}

void InitiatorSocket::forward(Payload& payload, sc_time& delay) {
    show_tracers(*this, payload);
    (*this)->b_transport(payload, delay);
    show_tracers(*this, payload);
}

tlm::tlm_sync_enum InitiatorSocket::nb_transport_bw(Payload&, tlm::tlm_phase&, sc_time&) {
    return tlm::TLM_COMPLETED;
}

TargetSocket::TargetSocket(const char* name, Component& owner)
    : tlm_target_socket(name), owner(owner) {
    bind(static_cast<tlm_fw_transport_if&>(*this));
}

void TargetSocket::b_transport(Payload& payload, sc_time& delay) {
    static const Sideband ANONYMOUS;
    show_tracers(*this, payload);
    ++transactions;
    const Sideband* sideband = payload.get_extension<Sideband>();
    owner.receive(payload, sideband ? *sideband : ANONYMOUS, delay);
    show_tracers(*this, payload);
}

tlm::tlm_sync_enum TargetSocket::nb_transport_fw(Payload& payload, tlm::tlm_phase&,
                                                 sc_time& delay) {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
}

Bus::Bus(sc_module_name name, unsigned input_count, unsigned output_count) : Component(name) {
    while (inputs.size() < input_count)
        inputs.push_back(std::make_unique<TargetSocket>(sc_gen_unique_name("in"), *this));
    while (outputs.size() < output_count)
        outputs.push_back(std::make_unique<InitiatorSocket>(sc_gen_unique_name("out"), *this));
}

void Bus::map(TargetSocket& target, uint64_t base, uint64_t size) {
    InitiatorSocket* socket = outputs.at(mappings.size()).get();
    socket->bind(target);
    mappings[base + size] = {base, socket};
}

void Bus::receive(Payload& payload, const Sideband&, sc_time& delay) {
    uint64_t address = payload.get_address();
    auto found = mappings.upper_bound(address);
    if (found == mappings.end() || address < found->second.base)
        return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    payload.set_address(address - found->second.base);
    found->second.socket->forward(payload, delay);
    payload.set_address(address);
}

Register& Peripheral::add_register(uint64_t offset) {
    return *registers.emplace_back(std::make_unique<Register>(offset));
}

void Peripheral::receive(Payload& payload, const Sideband& sideband, sc_time& delay) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    for (auto& target : registers) {
        if (target->offset != payload.get_address() || payload.get_data_length() != 4) continue;
        if (target->is_privileged && !sideband.is_privileged)
            return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
        uint32_t value;
        if (payload.is_read()) {
            value = target->on_read ? target->on_read() : target->value;
            std::memcpy(payload.get_data_ptr(), &value, 4);
        } else {
            std::memcpy(&value, payload.get_data_ptr(), 4);
            target->value = (target->value & ~target->writable) | (value & target->writable);
            if (target->on_write) target->on_write(value);
        }
        delay += latency;
        return payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
}
