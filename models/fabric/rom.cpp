#include "rom.h"

namespace tweto::models {

Rom::Rom(sc_core::sc_module_name name, const Config& config) : Ram(name, config, false) {}

TWETO_MODEL(rom, Rom) {
    model.summary("Memory that only images and debug transport can write");
    Ram::describe(model);
}

} // namespace tweto::models
