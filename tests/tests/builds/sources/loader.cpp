// Takes the device from ./libdevice.so during elaboration. With SECOND, it closes that library
// half-way through the run, and takes another device from the one that SECOND names.
#include "device.h"
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

#ifndef MODE
#define MODE (RTLD_NOW | RTLD_LOCAL)
#endif

namespace {

void* library;

Device* load(const char* path) {
    library = dlopen(path, MODE);
    if (!library) std::puts(dlerror()), std::exit(1);
    return reinterpret_cast<Device* (*)()>(dlsym(library, "make_device"))();
}

#ifdef SECOND
struct Reloading final : Device {
    Device* loaded = load("./libdevice.so");
    void write(unsigned value) override {
        if (value == 500) {
            delete loaded;
            dlclose(library);
            std::puts(dlopen("./libdevice.so", MODE | RTLD_NOLOAD) ? "still loaded" : "unloaded");
            loaded = load(SECOND);
        }
        loaded->write(value);
    }
    unsigned sum() const override { return loaded->sum(); }
};
#endif

} // namespace

Device* make_device() {
#ifdef SECOND
    return new Reloading;
#else
    // Whatever was opened and closed before elaboration ends leaves no trace.
    delete load("./libdevice.so");
    dlclose(library);
    return load("./libdevice.so");
#endif
}
