// Registers a SystemC module as a model that platform files can name:
//
//     TWETO_MODEL(counter, Counter) {
//         model.summary("Counts the writes to it");
//         model.parameter("step", &Counter::Config::step, "What each write adds");
//         model.target("in", &Counter::in).span(4);
//     }
//
// The module's constructor takes an `sc_module_name` and, if the class has one, its `Config`.
#pragma once
#include "model_type.h"
#include <cstring>
#include <tlm_utils/multi_socket_bases.h>

namespace tweto {
inline namespace v1 {

struct NoConfig {};
template <class Module, class = void> struct ConfigOf {
    using Type = NoConfig;
};
template <class Module> struct ConfigOf<Module, std::void_t<typename Module::Config>> {
    using Type = typename Module::Config;
};

template <class Module> class Model {
public:
    using Config = typename ConfigOf<Module>::Type;

    explicit Model(ModelType& type) : type(type) { type.create = create; }

    void summary(std::string text) { type.summary = std::move(text); }

    // The field's initialiser is the default.
    template <class T, class Owner>
    Parameter& parameter(std::string name, T Owner::* field, std::string help = "") {
        static_assert(std::is_base_of_v<Owner, Config>,
                      "a parameter is a field of the module's nested struct Config");
        Parameter& parameter = type.parameters.emplace_back();
        parameter.name = std::move(name);
        parameter.help = std::move(help);
        parameter.set_type<T>();
        parameter.initial = Parameter::to_text(Config{}.*field);
        parameter.assign = [field](void* config, const std::string& text, const Parameter& self) {
            static_cast<Config*>(config)->*field = self.from_text<T>(text);
        };
        return parameter;
    }

    template <class Socket, class Owner>
    Port& target(std::string name, Socket Owner::* socket, std::string help = "") {
        static_assert(std::is_base_of_v<TargetSocket, Socket>,
                      "a target is a 32-bit TLM-2.0 target socket");
        Port& port = add_port("target", std::move(name), std::move(help));
        port.is_multiple =
            std::is_base_of_v<tlm_utils::multi_target_base_if<tlm::tlm_base_protocol_types>,
                              Socket>;
        port.socket = [socket](sc_core::sc_module& m) -> TargetSocket& { return self(m).*socket; };
        return port;
    }

    template <class Socket, class Owner>
    Port& initiator(std::string name, Socket Owner::* socket, std::string help = "") {
        static_assert(std::is_base_of_v<tlm::tlm_base_initiator_socket_b<32>, Socket>,
                      "an initiator is a 32-bit TLM-2.0 initiator socket");
        Port& port = add_port("initiator", std::move(name), std::move(help));
        port.bind_socket = [socket](sc_core::sc_module& m, TargetSocket& target) {
            (self(m).*socket).bind(target);
        };
        return port;
    }

    // An `sc_in<bool>` or an `sc_out<bool>`, or an `sc_vector` of them.
    template <class Field, class Owner>
    Port& input(std::string name, Field Owner::* field, std::string help = "") {
        return add_wire(add_port("input", std::move(name), std::move(help)), field);
    }
    template <class Field, class Owner>
    Port& output(std::string name, Field Owner::* field, std::string help = "") {
        return add_wire(add_port("output", std::move(name), std::move(help)), field);
    }

    // Makes the model a bus, with a `map`. Each target is bound to the multi-socket, and `add` is
    // called for each window.
    template <class Socket, class Owner>
    void map(Socket Owner::* socket, void (Module::*add)(const Window&)) {
        initiator("map", socket).kind = "map";
        type.add_window = [add](sc_core::sc_module& m, const Window& window) {
            (self(m).*add)(window);
        };
    }

    // Lets images be loaded into the model's first target.
    template <class Owner>
    void memory(void (Owner::*load)(uint64_t, const unsigned char*, size_t)) {
        type.load = [load](sc_core::sc_module& m, uint64_t offset, const unsigned char* bytes,
                           size_t count) { (self(m).*load)(offset, bytes, count); };
    }

    // Makes the model a processor. `entry` names the parameter that an image's entry point sets.
    void processor(std::string machine, std::string entry) {
        type.machine = std::move(machine);
        type.entry = std::move(entry);
    }

private:
    static Module& self(sc_core::sc_module& module) { return static_cast<Module&>(module); }

    static std::unique_ptr<sc_core::sc_module> create(const char* name, const Settings& settings,
                                                      const ModelType& type) {
        if constexpr (std::is_same_v<Config, NoConfig>) {
            return std::make_unique<Module>(name);
        } else {
            Config config{};
            for (const Parameter& parameter : type.parameters)
                if (auto given = settings.find(parameter.name); given != settings.end())
                    parameter.assign(&config, given->second, parameter);
            return std::make_unique<Module>(name, config);
        }
    }

    Port& add_port(const char* kind, std::string name, std::string help) {
        Port& port = type.ports.emplace_back();
        port.kind = kind;
        port.name = std::move(name);
        port.help = std::move(help);
        return port;
    }

    template <class Field, class Owner> static Port& add_wire(Port& port, Field Owner::* field) {
        port.is_vector = std::is_base_of_v<sc_core::sc_vector_base, Field>;
        port.bind_wire = [field](sc_core::sc_module& m, [[maybe_unused]] size_t index, Wire& wire) {
            if constexpr (std::is_base_of_v<sc_core::sc_vector_base, Field>)
                (self(m).*field).at(index).bind(wire);
            else
                (self(m).*field).bind(wire);
        };
        return port;
    }

    ModelType& type;
};

// The program and each shared library have a registry of their own.
class __attribute__((visibility("hidden"))) Registry {
public:
    using Describe = void (*)(ModelType&);

    static bool add(const char* name, Describe describe) {
        entries().emplace_back(name, describe);
        return true;
    }

    // Models are described on first use, since static initialisers must not touch the kernel.
    static const std::deque<ModelType>& models() {
        static std::deque<ModelType> types;
        for (size_t next = types.size(); next < entries().size(); ++next) {
            types.emplace_back().name = entries()[next].first;
            entries()[next].second(types.back());
        }
        return types;
    }

private:
    static std::vector<std::pair<const char*, Describe>>& entries() {
        static std::vector<std::pair<const char*, Describe>> all;
        return all;
    }
};

} // namespace v1
} // namespace tweto

// A library's entry points: the first for the simulation, and the second for `tweto` itself.
extern "C" [[gnu::used, gnu::visibility("default")]] inline const void* tweto_models_v1() {
    return &tweto::Registry::models();
}
extern "C" [[gnu::used, gnu::visibility("default")]] inline char* tweto_catalogue_v1() {
    return strdup(tweto::json::catalogue(tweto::Registry::models()).c_str());
}

#define TWETO_MODEL(NAME, ...)                                                                     \
    static void tweto_describe_##NAME(tweto::Model<__VA_ARGS__> model);                            \
    [[maybe_unused]] static const bool tweto_registered_##NAME =                                   \
        tweto::Registry::add(#NAME, [](tweto::ModelType& type) {                                   \
            tweto_describe_##NAME(tweto::Model<__VA_ARGS__>(type));                                \
        });                                                                                        \
    static void tweto_describe_##NAME([[maybe_unused]] tweto::Model<__VA_ARGS__> model)
