// Lets a test see what models print with `printf` or `std::cout`, at the time when they print it.
#pragma once
#include <functional>

namespace tweto::host {

// The output still goes where it went. A `Console` that exists already is not affected.
void tap_standard_output(std::function<void(unsigned char)> listener);

} // namespace tweto::host
