// Builds a platform from the plan that `tweto` resolved and checked.
//
// A plan is a series of words, each ended by a zero byte. `platform/src/plan.rs` writes it, and
// `Platform::follow` lists its records.
#pragma once
#include "agent.h"
#include <istream>
#include <optional>
#include <tweto/model.h>

namespace tweto::host {

class Platform {
public:
    std::optional<sc_core::sc_time> time_limit;
    // Where to keep the simulated time for `tweto` to show, if anywhere.
    std::string progress_file;

    Platform(std::istream& plan, Agent& agent);

private:
    struct Component {
        const ModelType* type;
        std::unique_ptr<sc_core::sc_module> module;
    };

    // One end of a binding.
    struct End {
        Component& component;
        const Port& port;

        sc_core::sc_module& module() const { return *component.module; }
        // Whether the component's name alone means this socket.
        bool is_default() const;
        std::string name() const;
    };

    void follow(const std::string& record);
    void follow_wish(const std::string& record);
    std::string word();
    uint64_t number() { return std::stoull(word()); }
    sc_core::sc_time time() { return sc_core::sc_time::from_value(number()); }
    End end();

    void add_models(const std::deque<ModelType>& models);
    void add_library();
    void add_component();
    void add_binding();
    void add_window();
    void add_wire(Wire& wire, const std::string& name);
    void load_image();

    std::istream& plan;
    Agent& agent;
    std::map<std::string, const ModelType*> types;
    std::vector<std::unique_ptr<Wire>> wires;
    std::map<std::string, Component> components;
    std::vector<std::unique_ptr<sc_core::sc_module>> taps;
};

} // namespace tweto::host
