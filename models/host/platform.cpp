#include "platform.h"
#include "bus_tap.h"
#include "wire_tap.h"
#include <dlfcn.h>
#include <fstream>
#include <stdexcept>

namespace tweto::host {
using namespace sc_core;

Platform::Platform(std::istream& plan, Agent& agent) : plan(plan), agent(agent) {
    add_models(Registry::models());
    for (std::string record = word(); record != "end"; record = word()) follow(record);
}

void Platform::follow(const std::string& record) {
    if (record == "library") { // PATH
        add_library();
    } else if (record == "quantum") { // TIME
        tlm::tlm_global_quantum::instance().set(time());
    } else if (record == "limit") { // TIME
        time_limit = time();
    } else if (record == "progress") { // PATH
        progress_file = word();
    } else if (record == "component") { // NAME MODEL COUNT (PARAMETER VALUE)...
        add_component();
    } else if (record == "bind") { // NAME PORT NAME PORT
        add_binding();
    } else if (record == "window") { // NAME BASE SIZE OFFSET INDEX
        add_window();
    } else if (record == "wire") { // NAME COUNT (NAME PORT INDEX)...
        // A model may drive its output from the thread of any initiator.
        using Signal = sc_signal<bool, SC_UNCHECKED_WRITERS>;
        std::string name = word();
        add_wire(*wires.emplace_back(std::make_unique<Signal>(name.c_str())), name);
    } else if (record == "clock") { // NAME PERIOD COUNT (NAME PORT INDEX)...
        std::string name = word();
        add_wire(*wires.emplace_back(std::make_unique<sc_clock>(name.c_str(), time())), name);
    } else if (record == "load") { // NAME OFFSET PATH START LENGTH
        load_image();
    } else {
        follow_wish(record);
    }
}

// These come before the components.
void Platform::follow_wish(const std::string& record) {
    Wishes& wishes = agent.wishes;
    if (record == "quiet") {
        wishes.is_quiet = true;
    } else if (record == "gdb") {
        wishes.has_gdb = true;
    } else if (record == "output") {
        wishes.reads_output = true;
    } else if (record == "input") {
        wishes.gives_input = true;
    } else if (record == "trace") { // KIND FROM UNTIL
        wishes.traces.insert(word());
        wishes.from = time();
        wishes.until = time();
    } else if (record == "only") { // NAME
        wishes.only.insert(word());
    } else {
        throw std::runtime_error("the plan has an unknown record, " + record);
    }
}

std::string Platform::word() {
    std::string text;
    if (!std::getline(plan, text, '\0')) throw std::runtime_error("the plan is cut short");
    return text;
}

Platform::End Platform::end() {
    Component& component = components.at(word());
    return {component, component.type->ports.at(number())};
}

bool Platform::End::is_default() const {
    const std::deque<Port>& ports = component.type->ports;
    auto is_alike = [&](const Port& other) { return other.kind == port.kind; };
    return &*std::find_if(ports.begin(), ports.end(), is_alike) == &port;
}

std::string Platform::End::name() const {
    return module().name() + (is_default() ? "" : "." + port.name);
}

void Platform::add_models(const std::deque<ModelType>& models) {
    for (const ModelType& type : models) types[type.name] = &type;
}

void Platform::add_library() {
    std::string path = word();
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* models = library ? dlsym(library, "tweto_models_v1") : nullptr;
    if (!models) throw std::runtime_error(dlerror());
    add_models(*static_cast<const std::deque<ModelType>*>(
        reinterpret_cast<decltype(&tweto_models_v1)>(models)()));
}

void Platform::add_component() {
    std::string name = word();
    const ModelType* type = types.at(word());
    Settings settings;
    for (uint64_t left = number(); left > 0; --left) {
        std::string parameter = word();
        settings[parameter] = word();
    }
    try {
        components[name] = {type, type->create(name.c_str(), settings, *type)};
    } catch (const sc_report&) {
        throw;
    } catch (const std::exception& error) {
        throw std::runtime_error("cannot create " + name + ": " + error.what());
    }
}

void Platform::add_binding() {
    End from = end(), to = end();
    TargetSocket* target = &to.port.socket(to.module());
    bool is_from_bus = from.port.kind == "map";
    bool is_to_bus = to.component.type->add_window && to.is_default();
    if (agent.wishes.traces.count("bus") && !(is_from_bus && is_to_bus)) {
        std::string name = "tweto:tap:" + std::to_string(taps.size());
        auto tap =
            std::make_unique<BusTap>(name.c_str(), agent, from.name(), to.name(), !is_from_bus);
        tap->out.bind(*target);
        target = &tap->in;
        taps.push_back(std::move(tap));
    }
    from.port.bind_socket(from.module(), *target);
}

void Platform::add_window() {
    Component& bus = components.at(word());
    // The braces fix the order of the calls.
    bus.type->add_window(*bus.module, Window{number(), number(), number(), unsigned(number())});
}

void Platform::add_wire(Wire& wire, const std::string& name) {
    bool is_selected = false;
    for (uint64_t left = number(); left > 0; --left) {
        End next = end();
        next.port.bind_wire(next.module(), number(), wire);
        is_selected |= agent.wishes.selects(next.module().name());
    }
    // Open inputs share a wire that stays low.
    if (agent.wishes.traces.count("wires") && is_selected && name != "wire:low")
        tap_wire(agent, wire, name);
}

void Platform::load_image() {
    Component& memory = components.at(word());
    uint64_t offset = number();
    std::string path = word();
    std::ifstream file(path, std::ios::binary);
    file.seekg(number());
    std::vector<unsigned char> bytes(number());
    if (!file.read(reinterpret_cast<char*>(bytes.data()), bytes.size()))
        throw std::runtime_error("cannot read " + path);
    memory.type->load(*memory.module, offset, bytes.data(), bytes.size());
}

} // namespace tweto::host
