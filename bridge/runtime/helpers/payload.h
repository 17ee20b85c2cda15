// Bodies for the generic payload's constructor, destructor and extensions.
#pragma once
#include "../frozen.h"
#include "../segments.h"
#include <dlfcn.h>
#include <utility>

// The wrapper defines this where the operator new beside the runtime came from libstdc++.a.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const long tweto_stock_new;

// C++ cannot take the address of a constructor or a destructor.
namespace tweto::real {
using Payload = tlm::tlm_generic_payload;
using Extension = tlm::tlm_extension_base;
void construct(Payload*) asm("_ZN3tlm19tlm_generic_payloadC1Ev");
void construct_base(Payload*) asm("_ZN3tlm19tlm_generic_payloadC2Ev");
void construct_managed(Payload*, tlm::tlm_mm_interface*) asm(
    "_ZN3tlm19tlm_generic_payloadC1EPNS_16tlm_mm_interfaceE");
void destroy(Payload*) asm("_ZN3tlm19tlm_generic_payloadD1Ev");
void destroy_base(Payload*) asm("_ZN3tlm19tlm_generic_payloadD2Ev");
extern const void* const payload_vtable[] asm("_ZTVN3tlm19tlm_generic_payloadE");
} // namespace tweto::real

namespace tweto {
namespace {

using real::Extension;
using real::Payload;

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
    // One more than the number of extensions that are set, or zero outside the payload's life. It
    // saves the destructor a search, however many kinds of extension the program has.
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
    if (std::exchange(side->alive, 0) == 1) return;
    for (std::uint64_t i = 0; i < frozen.extension_count; ++i)
        if (Extension* extension = side->extensions()[i]) extension->free();
}

Extension* deferred_get(Side* side, Payload*, unsigned index) { return side->extensions()[index]; }

Extension* deferred_set(Side* side, Payload*, unsigned index, Extension* extension) {
    Extension* old = std::exchange(side->extensions()[index], extension);
    side->alive += (extension != nullptr) - (old != nullptr);
    return old;
}

void deferred_clear(Side* side, Payload*, unsigned index) {
    side->alive -= std::exchange(side->extensions()[index], nullptr) != nullptr;
}

void adopt(Side* side, Payload* payload) noexcept {
    if (!side->alive) return;
    payload->resize_extensions();
    for (std::uint64_t i = 0; i < frozen.extension_count; ++i)
        payload->m_extensions[i] = side->extensions()[i];
}

// A program that replaces the allocator can see each payload's allocation.
bool allocations_are_private() {
    auto is_stock_new = [](const void* function) {
        const Segment segment = segment_of(function);
        return std::strstr(segment.path, "/libstdc++.so") ||
               (&tweto_stock_new && segment.headers == segment_of(&tweto_stock_new).headers);
    };
    // A shared kernel calls the exported one, and a static one the linked one.
    auto is_stock = [&](const char* name, const void* linked) {
        void* exported = dlsym(RTLD_DEFAULT, name);
        if (!exported) dlerror();
        return (!exported || is_stock_new(exported)) && is_stock_new(linked);
    };
    using New = void* (*)(std::size_t);
    using Delete = void (*)(void*) noexcept;
    return is_stock("_Znwm", reinterpret_cast<void*>(static_cast<New>(&::operator new))) &&
           is_stock("_Znam", reinterpret_cast<void*>(static_cast<New>(&::operator new[]))) &&
           is_stock("_ZdaPv", reinterpret_cast<void*>(static_cast<Delete>(&::operator delete[]))) &&
           is_in_libc(dlsym(RTLD_DEFAULT, "malloc"));
}

} // namespace
} // namespace tweto
