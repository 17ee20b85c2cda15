// Builds a platform from the plan that `tweto` resolved and checked.
//
// A plan is a series of words, each ended by a zero byte. `platform/src/plan.rs` writes it, and
// `Platform::follow` lists its records.
#pragma once
#include <istream>
#include <optional>
#include <tweto/model.h>

namespace tweto::host {

class Platform {
public:
    std::optional<sc_core::sc_time> time_limit;
    // Where to keep the simulated time for `tweto` to show, if anywhere.
    std::string progress_file;

    explicit Platform(std::istream& plan);

private:
    struct Component {
        const ModelType* type;
        std::unique_ptr<sc_core::sc_module> module;
    };

    void follow(const std::string& record);
    std::string word();
    uint64_t number() { return std::stoull(word()); }
    sc_core::sc_time time() { return sc_core::sc_time::from_value(number()); }
    std::pair<sc_core::sc_module&, const Port&> port();

    void add_models(const std::deque<ModelType>& models);
    void add_library();
    void add_component();
    void add_window();
    void add_wire(Wire& wire);
    void load_image();

    std::istream& plan;
    std::map<std::string, const ModelType*> types;
    std::vector<std::unique_ptr<Wire>> wires;
    std::map<std::string, Component> components;
};

} // namespace tweto::host
