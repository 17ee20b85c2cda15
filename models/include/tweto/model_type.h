// What `tweto` knows of a model once it is registered, and that knowledge as JSON.
#pragma once
#include "parameter.h"
#include "window.h"
#include <deque>
#include <map>
#include <memory>

namespace tweto {
inline namespace v1 {

using TargetSocket = tlm::tlm_base_target_socket_b<32>;
using Wire = sc_core::sc_signal_inout_if<bool>;
using Settings = std::map<std::string, std::string>;

struct Port {
    std::string name, help;
    // "initiator", "target", "map", "input" or "output".
    std::string kind;
    // Each is a number, or the name of an integer parameter.
    std::string extent, length;
    unsigned first_number = 0;
    bool is_vector = false, is_multiple = false, is_optional = false;

    std::function<TargetSocket&(sc_core::sc_module&)> socket;
    std::function<void(sc_core::sc_module&, TargetSocket&)> bind_socket;
    std::function<void(sc_core::sc_module&, size_t index, Wire&)> bind_wire;

    // How many bytes a target answers to, which is the default size of its windows.
    Port& span(uint64_t bytes) { return span(std::to_string(bytes)); }
    Port& span(std::string parameter) {
        extent = std::move(parameter);
        return *this;
    }

    // The length of an `sc_vector` of wires, and the number in the name of its first.
    Port& count(uint64_t wires, unsigned first = 0) { return count(std::to_string(wires), first); }
    Port& count(std::string parameter, unsigned first = 0) {
        length = std::move(parameter);
        first_number = first;
        return *this;
    }

    // For the `_optional` sockets of `tlm_utils`, which may be left unbound.
    Port& optional() {
        is_optional = true;
        return *this;
    }
};

struct ModelType {
    std::string name, summary;
    // A processor's instruction set, and the parameter that holds its first address.
    std::string machine, entry;
    std::deque<Parameter> parameters;
    std::deque<Port> ports;

    std::function<std::unique_ptr<sc_core::sc_module>(const char*, const Settings&,
                                                      const ModelType&)>
        create;
    std::function<void(sc_core::sc_module&, const Window&)> add_window;
    std::function<void(sc_core::sc_module&, uint64_t, const unsigned char*, size_t)> load;
};

namespace json {

inline std::string quote(const std::string& text) {
    std::string quoted = "\"";
    for (unsigned char c : text)
        quoted += c < ' ' || c == '"' || c == '\\' ? format("\\u%04x", c) : std::string(1, char(c));
    return quoted + '"';
}

// Empty text and false flags are left out.
inline std::string text(const char* key, const std::string& value) {
    return value.empty() ? "" : ", " + quote(key) + ": " + quote(value);
}
inline std::string flag(const char* key, bool value) {
    return value ? ", " + quote(key) + ": true" : "";
}

template <class Items, class Render>
std::string list(const char* key, const Items& items, Render render) {
    std::string joined;
    for (const auto& item : items) joined += (joined.empty() ? "" : ", ") + render(item);
    return ", " + quote(key) + ": [" + joined + "]";
}

inline std::string parameter(const Parameter& p) {
    return "{\"name\": " + quote(p.name) + text("type", p.type == "enum" ? "integer" : p.type) +
           text("help", p.help) + text("default", p.is_required ? "" : p.initial) +
           text("minimum", p.minimum) + text("maximum", p.maximum) +
           flag("required", p.is_required) + list("choices", p.choices, quote) + "}";
}

inline std::string port(const Port& p) {
    return "{\"name\": " + quote(p.name) + text("kind", p.kind) + text("help", p.help) +
           text("span", p.extent) + text("count", p.length) +
           ", \"first\": " + std::to_string(p.first_number) + flag("vector", p.is_vector) +
           flag("multiple", p.is_multiple) + flag("optional", p.is_optional) + "}";
}

inline std::string model(const ModelType& m) {
    return "{\"name\": " + quote(m.name) + text("summary", m.summary) + text("machine", m.machine) +
           text("entry", m.entry) + flag("memory", bool(m.load)) +
           list("parameters", m.parameters, parameter) + list("ports", m.ports, port) + "}";
}

inline std::string catalogue(const std::deque<ModelType>& models) {
    return format("{\"systemc\": \"%d.%d.%d\"", SC_VERSION_MAJOR, SC_VERSION_MINOR,
                  SC_VERSION_PATCH) +
           list("models", models, model) + "}";
}

} // namespace json
} // namespace v1
} // namespace tweto
