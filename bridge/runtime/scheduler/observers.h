// Calls trace files and callbacks at the points of the cycle where the kernel does.
#pragma once
#include "layout.h"
#include <utility>

namespace tweto::real {
#if SC_VERSION_MAJOR == 2
[[gnu::weak]] void construct_callbacks(void*, sc_core::sc_simcontext&) asm(
    "_ZN7sc_core26sc_phase_callback_registryC1ERNS_13sc_simcontextE");
[[gnu::weak]] void call_back(const void*, sc_core::sc_status) asm(
    "_ZNK7sc_core26sc_phase_callback_registry11do_callbackENS_9sc_statusE");
#else
[[gnu::weak]] void construct_callbacks(void*, sc_core::sc_simcontext&) asm(
    "_ZN7sc_core26sc_stage_callback_registryC1ERNS_13sc_simcontextE");
[[gnu::weak]] void call_back(const void*, sc_core::sc_stage) asm(
    "_ZNK7sc_core26sc_stage_callback_registry11do_callbackENS_8sc_stageE");
#endif
} // namespace tweto::real

namespace tweto {
namespace {

struct CallbackRegistry {
    sc_simcontext* owner;
    List<void> all;
    Observers observers;
};

// SystemC 2 has callbacks only if it was configured so.
constexpr Observers NO_OBSERVERS{};

#if SC_VERSION_MAJOR == 2

CallbackRegistry* callbacks() {
    return reinterpret_cast<CallbackRegistry*>(context().m_phase_cb_registry);
}

[[gnu::noinline]] void tell_update_observers() {
    struct Scope {
        sc_status before = std::exchange(context().m_simulation_status, SC_END_OF_UPDATE);
        ~Scope() { context().m_simulation_status = before; }
    } scope;
    const List<void> observers = parts.observers->of_updates;
    for (void** at = observers.begin; at != observers.end; ++at)
        static_cast<sc_object*>(*at)->simulation_phase_callback();
}

void tell_of_pause() {}

void tell_of_return() {
    if (parts.observers != &NO_OBSERVERS) real::call_back(callbacks(), SC_PAUSED);
}

#else

CallbackRegistry* callbacks() {
    return reinterpret_cast<CallbackRegistry*>(context().m_stage_cb_registry);
}

class StageScope {
    static sc_stage swap(sc_stage stage) {
        sc_scoped_lock lock(context().m_simulation_status_mutex);
        return std::exchange(context().m_stage, stage);
    }
    sc_stage before;

public:
    explicit StageScope(sc_stage stage) : before(swap(stage)) {}
    ~StageScope() { swap(before); }
};

[[gnu::noinline]] void tell_update_observers() {
    StageScope scope(SC_POST_UPDATE);
    const List<void> observers = parts.observers->of_updates;
    for (void** at = observers.begin; at != observers.end; ++at)
        static_cast<sc_stage_callback_if*>(*at)->stage_callback(SC_POST_UPDATE);
}

void tell_of_pause() {
    StageScope scope(SC_PRE_PAUSE);
    real::call_back(callbacks(), SC_PRE_PAUSE);
}

void tell_of_return() {}

#endif

} // namespace
} // namespace tweto
