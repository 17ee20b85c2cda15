// Memory that refuses writes. Images and debug transport can still fill it.
#pragma once
#include "ram.h"

namespace tweto::models {

class Rom : public Ram {
public:
    Rom(sc_core::sc_module_name name, const Config& config);
};

} // namespace tweto::models
