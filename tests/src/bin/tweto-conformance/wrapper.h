// The suite is written for 3.0, where SC_METHOD and SC_THREAD need no SC_HAS_PROCESS. This gives
// 2.3.4 the same, by taking the module's class from `this`.
#if SC_VERSION_MAJOR < 3
#include <type_traits>
#undef SC_MAKE_FUNC_PTR
#define SC_MAKE_FUNC_PTR(module, function)                                                         \
    static_cast<::sc_core::SC_ENTRY_FUNC>(&std::remove_pointer_t<decltype(this)>::function)
#endif
