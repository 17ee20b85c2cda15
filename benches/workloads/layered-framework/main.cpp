// Two processors reach a memory and 48 peripherals through a framework's layers. Nearly all of
// their accesses go to the memory and to two of the peripherals.
#include "framework.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
using namespace sc_core;

constexpr uint64_t RAM = 0x80000000, RAM_SIZE = 0x10000, DEVICES = 0x10000000, WINDOW = 0x1000;
constexpr unsigned DEVICE_COUNT = 48;
enum Offset : uint64_t { CONTROL = 0, SEED = 4, DATA = 8, RESULT = 12 };

struct Ram : Component {
    TargetSocket in{"in", *this};
    std::vector<unsigned char> bytes = std::vector<unsigned char>(RAM_SIZE);
    sc_time latency{5, SC_NS};
    explicit Ram(sc_module_name name) : Component(name) {}

    void receive(Payload& payload, const Sideband&, sc_time& delay) override {
        uint64_t address = payload.get_address(), length = payload.get_data_length();
        if (address + length > bytes.size())
            return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        if (payload.is_write())
            std::memcpy(&bytes[address], payload.get_data_ptr(), length);
        else
            std::memcpy(payload.get_data_ptr(), &bytes[address], length);
        delay += latency;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Hasher : Peripheral {
    uint32_t hash = 0;
    explicit Hasher(sc_module_name name) : Peripheral(name) {
        Register& control = add_register(CONTROL);
        control.writable = 0xff;
        control.is_privileged = true;
        add_register(SEED).on_write = [this](uint32_t seed) { hash ^= seed; };
        add_register(DATA).on_write = [this](uint32_t word) { hash = (hash ^ word) * 16777619u; };
        add_register(RESULT).on_read = [this, &control] { return hash + control.value; };
    }
};

// What a CPU model sees of the framework.
struct Environment {
    virtual ~Environment() = default;
    virtual uint32_t load(uint64_t address) = 0;
    virtual void store(uint64_t address, uint32_t value) = 0;
};

// Stands for a CPU model that knows nothing of SystemC.
struct Program {
    Environment& environment;
    uint32_t state;

    void hash_a_block(uint64_t device) {
        state = state * 1664525u + 1013904223u;
        uint64_t block = RAM + (state >> 8) % (RAM_SIZE / 64) * 64;
        environment.store(device + SEED, state);
        for (uint64_t offset = 0; offset < 64; offset += 4)
            environment.store(device + DATA, environment.load(block + offset));
        environment.store(block + (state >> 28) * 4, environment.load(device + RESULT));
    }
};

struct Processor : Component, Environment {
    InitiatorSocket out{"out", *this};
    std::unique_ptr<Program> program;
    long blocks = 0;
    SC_HAS_PROCESS(Processor);
    explicit Processor(sc_module_name name) : Component(name) { SC_THREAD(run); }
    uint32_t load(uint64_t address) override { return out.read(address); }
    void store(uint64_t address, uint32_t value) override { out.write(address, value); }

    void run() {
        unsigned id = out.sideband.initiator;
        program.reset(new Program{*this, id + 1});
        out.sideband.is_privileged = true;
        for (unsigned i = 0; i < DEVICE_COUNT; ++i) store(DEVICES + i * WINDOW + CONTROL, i);
        out.sideband.is_privileged = false;
        for (long block = 0; block < blocks; ++block) {
            unsigned device = block % 1024 ? 37 + id : block / 1024 % DEVICE_COUNT;
            program->hash_a_block(DEVICES + device * WINDOW);
        }
    }
};

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    tlm::tlm_global_quantum::instance().set(sc_time(100, SC_US));
    sc_vector<Processor> processors("processor", 2);
    sc_vector<Hasher> devices("device", DEVICE_COUNT);
    Ram ram("ram");
    Bus bus("bus", processors.size(), DEVICE_COUNT + 1);
    for (unsigned i = 0; i < DEVICE_COUNT; ++i)
        bus.map(devices[i].in, DEVICES + i * WINDOW, WINDOW);
    bus.map(ram.in, RAM, RAM_SIZE);
    for (unsigned i = 0; i < processors.size(); ++i) {
        processors[i].out.bind(*bus.inputs[i]);
        processors[i].out.sideband.initiator = i;
        processors[i].blocks = 200'000 * scale;
    }
    sc_start();
    uint32_t sum = 0;
    for (auto& device : devices) sum = sum * 31 + device.hash;
    std::printf("%08x at %s\n", sum, sc_time_stamp().to_string().c_str());
    return 0;
}
