// Bodies for the hot functions that live out of line in libsystemc and libstdc++. They reach the
// optimiser as this object's bitcode. `tests/helpers/` compares each with the real function.
#pragma once
#include "kernel.h"
#include <cstring>
#include <dlfcn.h>
#include <iterator>
#include <set>
#include <systemc>
#include <tlm>
#include <utility>

// C++ cannot take the address of a constructor or a destructor.
namespace tweto::real {
using Payload = tlm::tlm_generic_payload;
using Extension = tlm::tlm_extension_base;
using sc_core::sc_time;
void construct(Payload*) asm("_ZN3tlm19tlm_generic_payloadC1Ev");
void construct_base(Payload*) asm("_ZN3tlm19tlm_generic_payloadC2Ev");
void construct_managed(Payload*, tlm::tlm_mm_interface*) asm(
    "_ZN3tlm19tlm_generic_payloadC1EPNS_16tlm_mm_interfaceE");
void destroy(Payload*) asm("_ZN3tlm19tlm_generic_payloadD1Ev");
void destroy_base(Payload*) asm("_ZN3tlm19tlm_generic_payloadD2Ev");
void construct_time(sc_time*, double,
                    sc_core::sc_time_unit) asm("_ZN7sc_core7sc_timeC1EdNS_12sc_time_unitE");
void construct_time_in(sc_time*, double, sc_core::sc_time_unit, sc_core::sc_simcontext*) asm(
    "_ZN7sc_core7sc_timeC1EdNS_12sc_time_unitEPNS_13sc_simcontextE");
extern const void* const payload_vtable[] asm("_ZTVN3tlm19tlm_generic_payloadE");
} // namespace tweto::real

namespace tweto {
namespace {

using real::Extension;
using real::Payload;
using sc_core::sc_time;

template <class T> Address address_of(T* pointer) { return reinterpret_cast<Address>(pointer); }

// For members that are not virtual.
template <class T, class Class> Address address_of(T Class::* member) {
    Address function;
    std::memcpy(&function, &member, sizeof function);
    return function;
}

// Written once, before the snapshot, which lists it as constant. A process only runs while its own
// context is the current one.
struct Frozen {
    sc_core::sc_simcontext* context;
    sc_core::sc_time_params* time;
    tlm::tlm_global_quantum* quantum;
    double resolution;
    std::uint64_t resolution_bits; // Apart, or the compiler would use the live value for both.
    std::uint64_t resolution_was_fixed;
    std::uint64_t extension_count; // The real count only grows.
};
[[gnu::used]] Frozen frozen;

void freeze() {
    frozen.context = sc_core::sc_get_curr_simcontext();
    frozen.time = frozen.context->m_time_params;
    frozen.quantum = &tlm::tlm_global_quantum::instance();
    frozen.resolution = frozen.time->time_resolution;
    frozen.resolution_bits = __builtin_bit_cast(std::uint64_t, frozen.resolution);
    frozen.resolution_was_fixed = frozen.time->time_resolution_fixed;
    frozen.extension_count = tlm::max_num_extensions();
}

// Time

void fix_resolution() {
    if (!frozen.resolution_was_fixed) frozen.time->time_resolution_fixed = true;
}

// Out of range, x86-64 converts to the lowest integer, and so does the kernel.
[[gnu::always_inline]] inline std::uint64_t ticks(double count, sc_core::sc_time_unit unit,
                                                  double resolution) {
    static constexpr double femtoseconds[] = {1, 1e3, 1e6, 1e9, 1e12, 1e15};
    double scaled = count * (femtoseconds[unit] / resolution);
    double rounded = scaled + 0.5;
    if (__builtin_expect(__builtin_fabs(rounded) < 0x1p63, 1))
        return static_cast<std::int64_t>(rounded);
    return std::uint64_t{1} << 63;
}

[[gnu::cold, gnu::noinline]] std::uint64_t ticks_at(double count, sc_core::sc_time_unit unit,
                                                    double resolution) {
    return ticks(count, unit, resolution);
}

// A model that demotes the kernel's errors can change the resolution while running.
void construct_time(sc_time* time, double count, sc_core::sc_time_unit unit) {
    double resolution = frozen.time->time_resolution;
    bool unchanged = __builtin_bit_cast(std::uint64_t, resolution) == frozen.resolution_bits;
    time->m_value = __builtin_expect(unchanged, 1) ? ticks(count, unit, frozen.resolution)
                                                   : ticks_at(count, unit, resolution);
    if (count != 0) fix_resolution();
}

void construct_time_in(sc_time* time, double count, sc_core::sc_time_unit unit,
                       sc_core::sc_simcontext* context) {
    if (__builtin_expect(context == frozen.context, 1)) return construct_time(time, count, unit);
    time->m_value = ticks_at(count, unit, context->m_time_params->time_resolution);
    if (count != 0) context->m_time_params->time_resolution_fixed = true;
}

sc_time time_from_value(std::uint64_t value) {
    sc_time time;
    time.m_value = value;
    if (value != 0) fix_resolution();
    return time;
}

double to_seconds(const sc_time* time) {
    double femtoseconds = time->to_double() * frozen.time->time_resolution;
    return femtoseconds * 1e-15;
}

const sc_time* time_stamp() { return &frozen.context->m_curr_time; }

tlm::tlm_global_quantum* global_quantum() { return frozen.quantum; }

sc_time local_quantum(tlm::tlm_global_quantum* global) {
    sc_time left;
    if (std::uint64_t quantum = global->get().value())
        left.m_value = quantum - time_stamp()->value() % quantum;
    return left;
}

// Extensions of any payload. Past the end, the real function reports the error.

Extension* get_extension(const Payload* payload, unsigned index) {
    if (__builtin_expect(index >= payload->m_extensions.size(), 0))
        return payload->get_extension(index);
    return payload->m_extensions[index];
}

Extension* set_extension(Payload* payload, unsigned index, Extension* extension) {
    if (__builtin_expect(index >= payload->m_extensions.size(), 0))
        return payload->set_extension(index, extension);
    return std::exchange(payload->m_extensions[index], extension);
}

void clear_extension(Payload* payload, unsigned index) {
    if (__builtin_expect(index >= payload->m_extensions.size(), 0))
        return payload->clear_extension(index);
    payload->m_extensions[index] = nullptr;
}

// Deferred payloads: the extension array is empty, and a side array holds the extensions.

struct Side {
    std::uint64_t alive;
    Extension** extensions() { return reinterpret_cast<Extension**>(this + 1); }
};

void deferred_construct_managed(Side* side, Payload* payload, tlm::tlm_mm_interface* manager) {
    const void* const* vptr = real::payload_vtable + 2;
    std::memset(static_cast<void*>(payload), 0, sizeof *payload);
    std::memcpy(static_cast<void*>(payload), &vptr, sizeof vptr);
    payload->m_command = tlm::TLM_IGNORE_COMMAND;
    payload->m_mm = manager;
    std::memset(side->extensions(), 0, frozen.extension_count * sizeof(Extension*));
    side->alive = 1;
}

void deferred_construct(Side* side, Payload* payload) {
    deferred_construct_managed(side, payload, nullptr);
}

void deferred_destroy(Side* side, Payload*) noexcept {
    side->alive = 0;
    for (std::uint64_t i = 0; i < frozen.extension_count; ++i)
        if (Extension* extension = side->extensions()[i]) extension->free();
}

Extension* deferred_get(Side* side, Payload*, unsigned index) { return side->extensions()[index]; }

Extension* deferred_set(Side* side, Payload*, unsigned index, Extension* extension) {
    return std::exchange(side->extensions()[index], extension);
}

void deferred_clear(Side* side, Payload*, unsigned index) { side->extensions()[index] = nullptr; }

void adopt(Side* side, Payload* payload) noexcept {
    if (!side->alive) return;
    payload->resize_extensions();
    for (std::uint64_t i = 0; i < frozen.extension_count; ++i)
        payload->m_extensions[i] = side->extensions()[i];
}

// Steps through std::map and std::set, which decoders take after upper_bound. The header is the
// root's parent and has the root as its own; its right child is the last node.

using Node = std::_Rb_tree_node_base;

template <Node* Node::* ahead, Node* Node::* behind> Node* neighbour(Node* node) {
    if (Node* found = node->*ahead) {
        for (; found->*behind; found = found->*behind) {
        }
        return found;
    }
    Node* above = node->_M_parent;
    for (; above->*ahead == node; above = above->_M_parent) node = above;
    // Climbing from a root that is also the last node passes through the header.
    return ahead == &Node::_M_right && node->*ahead == above ? node : above;
}

Node* next_node(Node* node) { return neighbour<&Node::_M_right, &Node::_M_left>(node); }

Node* previous_node(Node* node) {
    bool is_header = node->_M_color == std::_S_red && node->_M_parent->_M_parent == node;
    return is_header ? node->_M_right : neighbour<&Node::_M_left, &Node::_M_right>(node);
}

// A program that replaces the allocator can see each payload's allocation.
bool allocations_are_private() {
    auto is_from = [](const char* symbol, const char* library) {
        Dl_info info;
        return dladdr(dlsym(RTLD_DEFAULT, symbol), &info) && std::strstr(info.dli_fname, library);
    };
    return is_from("_Znwm", "/libstdc++.so") && is_from("malloc", "/libc.so");
}

Helper library_helper(std::size_t index) {
    using Get = Extension* (Payload::*)(unsigned) const;
    using Set = Extension* (Payload::*)(unsigned, Extension*);
    using Clear = void (Payload::*)(unsigned);
    using Step = Node* (*)(Node*);
    using ConstStep = const Node* (*)(const Node*);
    const Get get = &Payload::get_extension;
    const Set set = &Payload::set_extension;
    const Clear clear = &Payload::clear_extension;
    auto pair = [](auto real, auto body, Role role = Role::Equivalent) {
        return Helper{address_of(real), address_of(body), role};
    };
    const Helper helpers[] = {
        pair(&real::construct_time, &construct_time),
        pair(&real::construct_time_in, &construct_time_in),
        pair(&sc_time::from_value, &time_from_value),
        pair(&sc_time::to_seconds, &to_seconds),
        pair(&sc_core::sc_time_stamp, &time_stamp),
        pair(&tlm::tlm_global_quantum::instance, &global_quantum),
        pair(&tlm::tlm_global_quantum::compute_local_quantum, &local_quantum),
        pair(static_cast<Step>(&std::_Rb_tree_increment), &next_node),
        pair(static_cast<ConstStep>(&std::_Rb_tree_increment), &next_node),
        pair(static_cast<Step>(&std::_Rb_tree_decrement), &previous_node),
        pair(static_cast<ConstStep>(&std::_Rb_tree_decrement), &previous_node),
        pair(get, &get_extension),
        pair(set, &set_extension),
        pair(clear, &clear_extension),
        pair(&real::construct, &deferred_construct, Role::DeferredConstructor),
        pair(&real::construct_base, &deferred_construct, Role::DeferredConstructor),
        pair(&real::construct_managed, &deferred_construct_managed, Role::DeferredConstructor),
        pair(&real::destroy, &deferred_destroy, Role::DeferredDestructor),
        pair(&real::destroy_base, &deferred_destroy, Role::DeferredDestructor),
        pair(get, &deferred_get, Role::DeferredAccessor),
        pair(set, &deferred_set, Role::DeferredAccessor),
        pair(clear, &deferred_clear, Role::DeferredAccessor),
    };
    if (index >= std::size(helpers)) return {};
    bool usable = helpers[index].role == Role::Equivalent || allocations_are_private();
    return usable ? helpers[index] : Helper{};
}

} // namespace
} // namespace tweto
