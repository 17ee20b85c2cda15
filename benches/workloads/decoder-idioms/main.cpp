// One bus for each common way of writing a decoder. The second argument picks one.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <unordered_map>
#include <utility>
#include <variant>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

constexpr uint64_t WINDOW = 0x1000, DEVICES = 6;

struct Device {
    virtual ~Device() = default;
    virtual void access(Payload& payload, sc_time& delay) = 0;
};

struct Lockable {
    virtual ~Lockable() = default;
    bool is_locked = false;
};

struct Ram : sc_module, Device, Lockable {
    tlm_utils::simple_target_socket<Ram> in{"in"};
    unsigned char bytes[WINDOW] = {};
    sc_time latency{5, SC_NS};
    explicit Ram(sc_module_name) { in.register_b_transport(this, &Ram::access); }
    void access(Payload& payload, sc_time& delay) override {
        uint64_t address = payload.get_address(), length = payload.get_data_length();
        if (address + length > WINDOW)
            return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        if (payload.is_write())
            std::memcpy(bytes + address, payload.get_data_ptr(), length);
        else
            std::memcpy(payload.get_data_ptr(), bytes + address, length);
        delay += latency;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Window {
    uint64_t base, size;
    int port;
    bool contains(uint64_t address) const { return address >= base && address < base + size; }
    bool operator<(const Window& other) const { return base < other.base; }
};

// Each decoder finds a window, or null.

struct ArrayDecoder {
    Window windows[16];
    int count = 0;
    void add(Window window) { windows[count++] = window; }
    const Window* find(uint64_t address) const {
        for (int i = 0; i < count; ++i)
            if (windows[i].contains(address)) return &windows[i];
        return nullptr;
    }
};

struct ListDecoder {
    std::list<Window> windows;
    void add(Window window) { windows.push_back(window); }
    const Window* find(uint64_t address) const {
        for (auto& window : windows)
            if (window.contains(address)) return &window;
        return nullptr;
    }
};

struct SharedDecoder {
    std::vector<std::shared_ptr<Window>> windows;
    void add(Window window) { windows.push_back(std::make_shared<Window>(window)); }
    const Window* find(uint64_t address) const {
        auto found = std::find_if(windows.begin(), windows.end(),
                                  [&](auto& window) { return window->contains(address); });
        return found == windows.end() ? nullptr : found->get();
    }
};

struct SortedDecoder {
    std::vector<Window> windows;
    void add(Window window) { windows.push_back(window); }
    const Window* find(uint64_t address) const {
        auto above = std::upper_bound(windows.begin(), windows.end(), Window{address, 0, 0});
        return above != windows.begin() && above[-1].contains(address) ? &above[-1] : nullptr;
    }
};

struct MapDecoder {
    std::map<uint64_t, Window> windows;
    void add(Window window) { windows[window.base] = window; }
    const Window* find(uint64_t address) const {
        auto above = windows.upper_bound(address);
        if (above == windows.begin()) return nullptr;
        return (--above)->second.contains(address) ? &above->second : nullptr;
    }
};

struct SetDecoder {
    std::set<Window> windows;
    void add(Window window) { windows.insert(window); }
    const Window* find(uint64_t address) const {
        for (auto& window : windows)
            if (window.contains(address)) return &window;
        return nullptr;
    }
};

struct HashDecoder {
    std::unordered_map<uint64_t, Window> pages;
    void add(Window window) { pages[window.base / WINDOW] = window; }
    const Window* find(uint64_t address) const {
        auto found = pages.find(address / WINDOW);
        return found == pages.end() ? nullptr : &found->second;
    }
};

// Each link reaches a device.

struct MultiLink {
    tlm_utils::multi_passthrough_initiator_socket<MultiLink> out{"out"};
    void add(Ram& ram) { out.bind(ram.in); }
    void send(int port, Payload& payload, sc_time& delay) {
        out[port]->b_transport(payload, delay);
    }
};

struct SocketLink {
    using Socket = tlm_utils::simple_initiator_socket_tagged<SocketLink>;
    std::vector<std::unique_ptr<Socket>> out;
    void add(Ram& ram) { out.emplace_back(std::make_unique<Socket>())->bind(ram.in); }
    void send(int port, Payload& p, sc_time& delay) { (*out[port])->b_transport(p, delay); }
};

// Keeps the sockets bound in buses that reach their devices directly.
struct DirectLink {
    MultiLink unused;
};

struct FunctionLink : DirectLink {
    std::vector<std::function<void(Payload&, sc_time&)>> callbacks;
    void add(Ram& ram) {
        unused.add(ram);
        callbacks.push_back([&ram](Payload& p, sc_time& delay) { ram.access(p, delay); });
    }
    void send(int port, Payload& payload, sc_time& delay) { callbacks[port](payload, delay); }
};

struct VariantLink : DirectLink {
    std::vector<std::variant<Device*, std::function<void(Payload&, sc_time&)>>> targets;
    void add(Ram& ram) {
        unused.add(ram);
        if (targets.size() % 2)
            targets.emplace_back(&ram);
        else
            targets.emplace_back([&ram](Payload& p, sc_time& delay) { ram.access(p, delay); });
    }
    void send(int port, Payload& payload, sc_time& delay) {
        if (auto* device = std::get_if<0>(&targets[port])) return (*device)->access(payload, delay);
        std::get<1>(targets[port])(payload, delay);
    }
};

struct CastLink : DirectLink {
    std::vector<Device*> devices;
    void add(Ram& ram) {
        unused.add(ram);
        devices.push_back(&ram);
    }
    void send(int port, Payload& payload, sc_time& delay) {
        auto* lockable = dynamic_cast<Lockable*>(devices[port]);
        if (!lockable || !lockable->is_locked) devices[port]->access(payload, delay);
    }
};

template <class Decoder, class Link> struct Bus : sc_module {
    tlm_utils::passthrough_target_socket<Bus> in{"in"};
    Decoder decoder;
    Link link;
    explicit Bus(sc_module_name) { in.register_b_transport(this, &Bus::transport); }
    void transport(Payload& payload, sc_time& delay) {
        const Window* window = decoder.find(payload.get_address());
        if (!window) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        payload.set_address(payload.get_address() - window->base);
        link.send(window->port, payload, delay);
    }
};

struct Copier : sc_module {
    tlm_utils::simple_initiator_socket<Copier> out{"out"};
    long blocks = 0;
    uint32_t seed = 1, sum = 0;
    SC_CTOR(Copier) { SC_THREAD(run); }

    uint32_t access(tlm::tlm_command command, uint64_t address, uint32_t word, sc_time& delay) {
        Payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
        payload.set_data_length(4);
        out->b_transport(payload, delay);
        if (payload.is_response_error())
            SC_REPORT_ERROR("copier", payload.get_response_string().c_str());
        return word;
    }

    void run() {
        sc_time delay;
        for (long block = 0; block < blocks; ++block) {
            seed = seed * 1664525u + 1013904223u;
            uint64_t from = (seed >> 8) % DEVICES * 2 * WINDOW;
            for (uint64_t offset = 0; offset < 1024; offset += 4) {
                sum += access(tlm::TLM_READ_COMMAND, from + offset, 0, delay);
                access(tlm::TLM_WRITE_COMMAND, 2 * WINDOW + offset, sum ^ seed, delay);
            }
            if (delay > sc_time(100, SC_US)) wait(std::exchange(delay, SC_ZERO_TIME));
        }
    }
};

template <class Decoder, class Link> struct Platform : sc_module {
    Copier copier{"copier"};
    Bus<Decoder, Link> bus{"bus"};
    sc_vector<Ram> rams{"ram", DEVICES};
    Platform(sc_module_name, long blocks) {
        copier.blocks = blocks;
        copier.out(bus.in);
        for (unsigned i = 0; i < DEVICES; ++i) {
            bus.decoder.add({2 * WINDOW * i, WINDOW, int(i)});
            bus.link.add(rams[i]);
        }
    }
    ~Platform() override { std::printf("%s %08x\n", name(), copier.sum); }
};

template <class Decoder, class Link> sc_module* make(const char* name, long blocks) {
    return new Platform<Decoder, Link>(name, blocks);
}

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    const std::pair<std::string, sc_module* (*)(const char*, long)> kinds[] = {
        {"array", make<ArrayDecoder, SocketLink>},  {"list", make<ListDecoder, FunctionLink>},
        {"shared", make<SharedDecoder, MultiLink>}, {"sorted", make<SortedDecoder, VariantLink>},
        {"map", make<MapDecoder, MultiLink>},       {"set", make<SetDecoder, CastLink>},
        {"hash", make<HashDecoder, SocketLink>}};
    std::vector<std::unique_ptr<sc_module>> platforms;
    for (auto& [name, make] : kinds)
        if (argc < 3 || name == argv[2])
            platforms.emplace_back(make(name.c_str(), (argc < 3 ? 6'000 : 42'000) * scale));
    sc_start();
    std::printf("at %s\n", sc_time_stamp().to_string().c_str());
    return 0;
}
