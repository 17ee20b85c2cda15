// A small modelling framework, with the layers that such libraries put between a model and TLM:
// sockets with a sideband, tracers that are normally absent, and registers with callbacks.
#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

using Payload = tlm::tlm_generic_payload;

struct Sideband : tlm::tlm_extension<Sideband> {
    unsigned initiator = 0;
    bool is_privileged = false;
    tlm_extension_base* clone() const override { return new Sideband(*this); }
    void copy_from(const tlm_extension_base& other) override {
        *this = static_cast<const Sideband&>(other);
    }
};

struct Tracer {
    virtual ~Tracer() = default;
    virtual void record(const sc_core::sc_object& socket, const Payload& payload) = 0;
    static std::vector<Tracer*>& all();
};

class Component : public sc_core::sc_module {
public:
    explicit Component(sc_core::sc_module_name name) : sc_module(name) {}
    // Called for each transaction that reaches one of its target sockets.
    virtual void receive(Payload& payload, const Sideband& sideband, sc_core::sc_time& delay);
    // How far the component's thread has run ahead of the kernel.
    sc_core::sc_time offset;
    void catch_up();
};

class InitiatorSocket : public tlm::tlm_initiator_socket<>, private tlm::tlm_bw_transport_if<> {
public:
    Sideband sideband;
    InitiatorSocket(const char* name, Component& owner);
    uint32_t read(uint64_t address);
    void write(uint64_t address, uint32_t value);
    void forward(Payload& payload, sc_core::sc_time& delay);

private:
    void access(tlm::tlm_command command, uint64_t address, uint32_t& value);
    tlm::tlm_sync_enum nb_transport_bw(Payload&, tlm::tlm_phase&, sc_core::sc_time&) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
    Component& owner;
};

class TargetSocket : public tlm::tlm_target_socket<>, private tlm::tlm_fw_transport_if<> {
public:
    TargetSocket(const char* name, Component& owner);

private:
    void b_transport(Payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(Payload&, tlm::tlm_phase&, sc_core::sc_time&) override;
    bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi&) override { return false; }
    unsigned transport_dbg(Payload&) override { return 0; }
    Component& owner;
    uint64_t transactions = 0;
};

class Bus : public Component {
public:
    std::vector<std::unique_ptr<TargetSocket>> inputs;
    Bus(sc_core::sc_module_name name, unsigned input_count, unsigned output_count);
    void map(TargetSocket& target, uint64_t base, uint64_t size);
    void receive(Payload& payload, const Sideband& sideband, sc_core::sc_time& delay) override;

private:
    struct Mapping {
        uint64_t base;
        InitiatorSocket* socket;
    };
    std::vector<std::unique_ptr<InitiatorSocket>> outputs;
    // By the address after each window.
    std::map<uint64_t, Mapping> mappings;
};

struct Register {
    uint64_t offset;
    uint32_t value = 0, writable = ~0u;
    bool is_privileged = false;
    std::function<uint32_t()> on_read;
    std::function<void(uint32_t)> on_write;
    explicit Register(uint64_t offset) : offset(offset) {}
};

class Peripheral : public Component {
public:
    TargetSocket in{"in", *this};
    using Component::Component;
    void receive(Payload& payload, const Sideband& sideband, sc_core::sc_time& delay) override;

protected:
    Register& add_register(uint64_t offset);

private:
    std::vector<std::unique_ptr<Register>> registers;
    sc_core::sc_time latency{20, sc_core::SC_NS};
};
