#include "finisher.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

Finisher::Finisher(sc_module_name name) : Peripheral(name, 2, sc_time(10, SC_NS)) {}

void Finisher::write(uint64_t offset, uint32_t value) {
    if (offset != 0) return;
    // The host keeps eight bits of a status, and a failure must not look like success.
    int status = value >> 16 & 0xff;
    if ((value & 0xffff) == PASS)
        finish(0);
    else if ((value & 0xffff) == FAIL)
        finish(status != 0 ? status : 1);
    else
        warnings.add(*this,
                     format("ignored 0x%08x: write 0x5555 to pass, or 0x3333 to fail", value));
}

TWETO_MODEL(finisher, Finisher) {
    model.summary("Lets firmware end the run and set its exit status");
    model.target("in", &Finisher::in).span(0x1000);
}

} // namespace tweto::models
