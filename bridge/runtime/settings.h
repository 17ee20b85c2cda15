// The environment variables that matter before the plugin is loaded.
#pragma once
#include <cstdlib>
#include <cstring>

namespace tweto {
namespace {

bool is_off(const char* variable) {
    const char* value = std::getenv(variable);
    return value && std::strcmp(value, "off") == 0;
}

[[maybe_unused]] bool is_stress_test() {
    const char* value = std::getenv("TWETO_STRESS");
    return value && std::strcmp(value, "1") == 0;
}

} // namespace
} // namespace tweto
