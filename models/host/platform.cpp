#include "platform.h"
#include <dlfcn.h>
#include <fstream>
#include <stdexcept>

namespace tweto::host {
using namespace sc_core;

Platform::Platform(std::istream& plan) : plan(plan) {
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
        auto [initiator, from] = port();
        auto [target, to] = port();
        from.bind_socket(initiator, to.socket(target));
    } else if (record == "window") { // NAME BASE SIZE OFFSET INDEX
        add_window();
    } else if (record == "wire") { // NAME COUNT (NAME PORT INDEX)...
        // A model may drive its output from the thread of any initiator.
        using Signal = sc_signal<bool, SC_UNCHECKED_WRITERS>;
        add_wire(*wires.emplace_back(std::make_unique<Signal>(word().c_str())));
    } else if (record == "clock") { // NAME PERIOD COUNT (NAME PORT INDEX)...
        std::string name = word();
        add_wire(*wires.emplace_back(std::make_unique<sc_clock>(name.c_str(), time())));
    } else if (record == "load") { // NAME OFFSET PATH START LENGTH
        load_image();
    } else {
        throw std::runtime_error("the plan has an unknown record, " + record);
    }
}

std::string Platform::word() {
    std::string text;
    if (!std::getline(plan, text, '\0')) throw std::runtime_error("the plan is cut short");
    return text;
}

std::pair<sc_module&, const Port&> Platform::port() {
    Component& component = components.at(word());
    return {*component.module, component.type->ports.at(number())};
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

void Platform::add_window() {
    Component& bus = components.at(word());
    // The braces fix the order of the calls.
    bus.type->add_window(*bus.module, Window{number(), number(), number(), unsigned(number())});
}

void Platform::add_wire(Wire& wire) {
    for (uint64_t left = number(); left > 0; --left) {
        auto [module, end] = port();
        end.bind_wire(module, number(), wire);
    }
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
