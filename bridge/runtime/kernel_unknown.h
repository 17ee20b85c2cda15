// Stands in for a kernel whose layout Tweto does not know, so that the program can say so.
#pragma once
#include "kernel.h"

#define TWETO_TEXT_(x) #x
#define TWETO_TEXT(x) TWETO_TEXT_(x)

namespace tweto {
namespace {

struct UnknownKernel final : Kernel {
    const char* mismatch() const override {
#if defined(TWETO_OBSTACLE)
        return TWETO_OBSTACLE;
#elif defined(SC_VERSION_MAJOR)
        return "SystemC " TWETO_TEXT(SC_VERSION_MAJOR) "." TWETO_TEXT(
            SC_VERSION_MINOR) "." TWETO_TEXT(SC_VERSION_PATCH) " is untested; Tweto knows 2.3.3, "
                                                               "2.3.4 "
                                                               "and 3.0.0 to 3.0.2";
#else
        return "usable SystemC headers were not found when this program was linked; set "
               "TWETO_SYSTEMC_INCLUDE and link it again";
#endif
    }
};

const UnknownKernel kernel{};

constexpr std::size_t context_number = 0;
bool make_way(bool (*)(), void (*)()) { return false; }

void prepare_kernel() {}
void replace_nothing(const char*) {}
bool knows_kernel() { return false; }
bool has_started() { return false; }
bool initialize_calling(void (*)()) { return true; }
bool try_start(const void*, int) { return false; }

} // namespace
} // namespace tweto
