// Access to the internals of SystemC 2.3.4.
#pragma once
#include "helpers.h"
#include "kernel.h"
#include "sockets.h"
#include <cstdio>
#include <cstring>
#include <iterator>
#include <systemc>

namespace tweto {
namespace {

using namespace sc_core;

// The kernel does not install the header of its thread class. These members follow the base.
struct ThreadTail {
    void* coroutine;
    void* monitors[3];
    std::size_t stack_size;
};

template <class T, std::size_t N> T item(const T (&items)[N], std::size_t index) {
    return index < N ? items[index] : T{};
}

sc_object* object_at(Address address) { return reinterpret_cast<sc_object*>(address); }
sc_process_b* process_at(Address address) { return static_cast<sc_process_b*>(object_at(address)); }

std::size_t& stack_size(sc_process_b* process) {
    return reinterpret_cast<ThreadTail*>(process + 1)->stack_size;
}

void set_stack_size(sc_process_b* process, std::size_t size) {
    sc_set_stack_size(reinterpret_cast<sc_thread_handle>(process), size);
}

Category category(sc_object* object) {
    if (dynamic_cast<sc_module*>(object)) return Category::Module;
    if (dynamic_cast<sc_port_base*>(object)) return Category::Port;
    if (dynamic_cast<sc_export_base*>(object)) return Category::Export;
    if (dynamic_cast<sc_prim_channel*>(object)) return Category::Channel;
    auto* process = dynamic_cast<sc_process_b*>(object);
    switch (process ? process->proc_kind() : SC_NO_PROC_) {
    case SC_METHOD_PROC_:
        return Category::Method;
    case SC_THREAD_PROC_:
        return Category::Thread;
    case SC_CTHREAD_PROC_:
        return Category::CThread;
    default:
        return Category::Other;
    }
}

struct Kernel234 final : Kernel {
    const char* mismatch() const override {
        static char reason[160];
        if (sc_version_major == 2 && sc_version_minor == 3 && sc_version_patch == 4) return nullptr;
        std::snprintf(reason, sizeof reason, "SystemC %u.%u.%u is untested; Tweto knows 2.3.4",
                      sc_version_major, sc_version_minor, sc_version_patch);
        return reason;
    }

    Address child(Address parent, std::size_t index) const override {
        auto& children =
            parent ? object_at(parent)->get_child_objects() : sc_get_top_level_objects();
        return index < children.size() ? address_of(children[index]) : 0;
    }

    Object describe(Address address) const override {
        sc_object* object = object_at(address);
        return {object->name(), category(object), address_of(dynamic_cast<void*>(object))};
    }

    Field field(std::size_t index) const override { return socket_field(index); }

    Entry entry(Address address) const override {
        sc_process_b* process = process_at(address);
        Entry entry{address_of(process->m_semantics_host_p), 0, 0};
        std::uint64_t words[2];
        static_assert(sizeof words == sizeof process->m_semantics_method_p);
        std::memcpy(words, &process->m_semantics_method_p, sizeof words);
        entry.function = words[0];
        entry.adjustment = static_cast<std::int64_t>(words[1]);
        return entry;
    }

    // The host and the adjustment stay, so `function` receives what the old entry would have.
    void set_entry(Address address, Address function) const override {
        std::memcpy(&process_at(address)->m_semantics_method_p, &function, sizeof function);
    }

    void grow_stack(Address address, std::size_t bytes) const override {
        sc_process_b* process = process_at(address);
        set_stack_size(process, stack_size(process) + bytes);
    }

    Helper helper(std::size_t index) const override { return library_helper(index); }

    Extent constant(std::size_t index) const override {
        const Extent constants[] = {{address_of(&frozen), sizeof frozen},
                                    {address_of(&SC_ZERO_TIME), sizeof SC_ZERO_TIME}};
        return item(constants, index);
    }

    Extent scheduler() const override {
        return {address_of(frozen.context), sizeof *frozen.context};
    }

    std::uint64_t extension_count() const override { return frozen.extension_count; }
    Address adopt_payload() const override { return address_of(&adopt); }
};

const Kernel234 kernel{};

void prepare_kernel() {
    if (!kernel.mismatch()) freeze();
}

} // namespace
} // namespace tweto
