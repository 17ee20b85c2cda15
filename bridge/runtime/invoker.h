// Takes control after the model's last callback, in a kernel whose own calls cannot be redirected:
// one that was linked with -Bsymbolic, or compiled as one unit.
//
// Elaboration gives every design a hidden module of the kernel's, the invoker, whose callbacks do
// nothing. For a moment it goes last among the modules, and has a vtable whose start_of_simulation
// leads here. Nothing is allocated, and the model's callbacks keep their order.
#pragma once
#include "kernel_known.h"
#include <algorithm>
#include <vector>

namespace tweto {
namespace {

// The kernel does not install this class's header.
struct ModuleRegistry {
    int constructed;
    std::vector<sc_module*> modules;
    sc_simcontext* owner;
};

class BorrowedInvoker {
public:
    BorrowedInvoker(sc_simcontext& kernel, void (*then)())
        : invoker(reinterpret_cast<sc_module*>(kernel.m_method_invoker_p)), then(then),
          registry(*reinterpret_cast<ModuleRegistry*>(kernel.m_module_registry)) {
        // A pointer to a virtual member holds its offset in the vtable, plus one.
        const std::size_t slot = (address_of(&sc_module::start_of_simulation) - 1) / sizeof(void*);
        if (registry.owner != &kernel || HEADER + slot >= std::size(table)) return;
        auto& modules = registry.modules;
        auto found = std::find(modules.begin(), modules.end(), invoker);
        if (found == modules.end()) return;
        place = found - modules.begin();
        std::rotate(found, found + 1, modules.end());
        std::memcpy(&stock, static_cast<void*>(invoker), sizeof stock);
        std::copy(stock - HEADER, stock + slot, table);
        table[HEADER + slot] = reinterpret_cast<void*>(&start_of_simulation);
        set_vptr(table + HEADER);
        borrowed = this;
    }

    BorrowedInvoker(const BorrowedInvoker&) = delete;
    ~BorrowedInvoker() { give_back(); }

private:
    // A model that deletes a module in a callback moves the invoker, and other callbacks follow.
    static void start_of_simulation(sc_module*) {
        void (*then)() = borrowed->then;
        if (borrowed->give_back()) then();
    }

    // Returns whether the invoker was still last.
    bool give_back() {
        if (borrowed != this) return false;
        borrowed = nullptr;
        set_vptr(stock);
        auto& modules = registry.modules;
        if (modules.back() != invoker || place >= modules.size()) return false;
        std::rotate(modules.begin() + place, modules.end() - 1, modules.end());
        return true;
    }

    void set_vptr(void** vptr) { std::memcpy(static_cast<void*>(invoker), &vptr, sizeof vptr); }

    // The offset to the top of the object, and its type.
    static constexpr std::size_t HEADER = 2;
    static inline BorrowedInvoker* borrowed;
    sc_module* const invoker;
    void (*const then)();
    ModuleRegistry& registry;
    std::size_t place = 0;
    void** stock = nullptr;
    void* table[64] = {};
};

bool knows_kernel() { return is_version_of_headers(); }

bool has_started() { return sc_get_curr_simcontext()->get_status() == SC_PAUSED; }

// Does what sc_start does before its first cycle, and calls `then` where the usual hook would act.
// Returns false if a callback stopped the simulation, which leaves sc_start nothing to do.
bool initialize_calling(void (*then)()) {
    sc_simcontext& kernel = *sc_get_curr_simcontext();
    if (kernel.sim_status() != SC_SIM_OK || kernel.get_status() != SC_ELABORATION) return true;
    kernel.m_in_simulator_control = true;
    kernel.elaborate();
    const BorrowedInvoker invoker(kernel, then);
    kernel.initialize(true);
    return kernel.sim_status() == SC_SIM_OK;
}

} // namespace
} // namespace tweto
