// Takes control when elaboration has ended, and starts the plugin.
//
// The kernel calls sc_module_registry::start_simulation once for a context, from another object
// file, after every callback of the model but those of modules, which it runs, and before thread
// stacks exist. With a shared kernel the definition here interposes. With a static one the linker's
// --wrap redirects the call, and the kernel's strong definition displaces the weak one. Both forms
// of sc_start are hooked in the same way. Where the link hides the definition, or a shared kernel
// comes first in the search, sc_start points the kernel's own call here. Where that call is direct,
// it uses `invoker.h`.
#pragma once
#include "descriptors.h"
#include "diversion.h"
#include "giving_up.h"
#include "instruments.h"
#include "kernel.h"
#include "library.h"
#include "own_memory.h"
#include "settings.h"
#include "unloading.h"
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

#define TWETO_HOOKED "_ZN7sc_core18sc_module_registry16start_simulationEv"
#define TWETO_START "_ZN7sc_core8sc_startEv"
#define TWETO_START_FOR "_ZN7sc_core8sc_startERKNS_7sc_timeENS_20sc_starvation_policyE"

// The plugin travels inside the program, so the two always match.
asm(R"(
    .pushsection .rodata.tweto,"a"
    .hidden tweto_plugin, tweto_plugin_end, tweto_optimizer_path
    .weak tweto_plugin, tweto_plugin_end, tweto_optimizer_path
tweto_plugin: .incbin "plugin.so"
tweto_plugin_end:
tweto_optimizer_path: .incbin "optimizer-path"
    .byte 0
    .popsection
)");

extern "C" {
[[gnu::visibility("hidden")]] extern const char tweto_plugin[], tweto_plugin_end[],
    tweto_optimizer_path[];
// One copy serves the program and all its libraries, so only the first hook to run acts.
[[gnu::weak]] bool tweto_hook_taken = false;
}

namespace tweto {
namespace {

// Under a limit on memory, the plugin must leave the model nearly all that it would have had.
constexpr std::size_t MEMORY_TO_SPARE = 32 << 20;

// Each context has a copy of the plugin. This ends the work of the latest.
void (*finish_plugin)();

using Clock = std::chrono::steady_clock;
Clock::time_point first_start;
Clock::duration spent_starting;

// Returns a file in memory that holds the plugin, or -1.
int store_plugin(const char*& fault) {
    // Writing past this limit would end the program.
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur < rlim_t(tweto_plugin_end - tweto_plugin))
        return fault = "it is larger than the limit on file size (ulimit -f)", -1;
    int file = memfd_create("tweto-plugin", MFD_CLOEXEC);
    if (file < 0) return fault = std::strerror(errno), -1;
    for (const char* next = tweto_plugin; !fault && next != tweto_plugin_end;) {
        ssize_t written = write(file, next, tweto_plugin_end - next);
        if (written < 0 && errno != EINTR) fault = std::strerror(errno);
        if (written > 0) next += written;
    }
    int copy = fault ? -1 : high_copy(file);
    if (copy < 0 && !fault) fault = "the limit on open files is too low (ulimit -n)";
    close(file);
    return copy;
}

// The file stays open: the loader would take a later one with the same number for this library.
void* load_plugin(const char*& fault) {
    if (!has_spare_memory(MEMORY_TO_SPARE))
        return fault = "too little memory is left (ulimit -v or -d)", nullptr;
    int file = store_plugin(fault);
    if (file < 0) return nullptr;
    // A debugger, or a sanitizer's symbolizer, would take /proc/self for its own.
    char process[16] = {}, path[48];
    bool is_known = readlink("/proc/self", process, sizeof process - 1) > 0;
    std::snprintf(path, sizeof path, "/proc/%s/fd/%d", is_known ? process : "self", file);
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void* entry = library ? dlsym(library, "tweto_start") : nullptr;
    finish_plugin = entry ? reinterpret_cast<void (*)()>(dlsym(library, "tweto_finish")) : nullptr;
    if (!entry) fault = dlerror();
    return entry;
}

bool wants_plugin() {
    const char* report = std::getenv("TWETO_REPORT");
    return !is_off("TWETO") || (report && *report);
}

void start_plugin() {
    if (!wants_plugin()) return;
    int saved_errno = errno;
    const char* fault = nullptr;
    const Clock::time_point began = Clock::now();
    if (context_number == 0) first_start = began;
    Diversion diversion;
    if (has_memory_sanitizer()) {
        if (!is_off("TWETO"))
            give_up("cannot load the plugin", "MemorySanitizer would report its writes as missing");
    } else if (void* entry = load_plugin(fault)) {
        diversion.include(image_of(entry));
        prepare_kernel();
        if (has_instrumented_code())
            replace_nothing("a sanitizer or coverage instruments the code");
        remember_images();
        using Start = void(const Kernel*, const char*, std::size_t);
        reinterpret_cast<Start*>(entry)(&kernel, tweto_optimizer_path, context_number);
    } else if (context_number == 0) {
        give_up("cannot load the plugin", fault);
    }
    spent_starting += Clock::now() - began;
    errno = saved_errno;
}

// A program with many short contexts must not spend its time on starting the plugin. Observing a
// context costs about as much again.
bool has_made_way() {
    return finish_plugin &&
           make_way(
               [] {
                   return spent_starting <
                          std::chrono::milliseconds(10) + (Clock::now() - first_start) / 100;
               },
               [] {
                   const int saved_errno = errno;
                   Diversion diversion;
                   diversion.include(image_of(reinterpret_cast<void*>(finish_plugin)));
                   std::exchange(finish_plugin, nullptr)();
                   errno = saved_errno;
               });
}

void run_hook(void (*original)(void*), void* registry) {
    bool first = !tweto_hook_taken;
    tweto_hook_taken = true;
    original(registry);
    if (first) start_plugin();
}

void **redirected_slot, *kernels_own;

// The slot is put back, since this image may be unloaded before the kernel is.
void redirected(void* registry) {
    write_slot(redirected_slot, kernels_own);
    run_hook(reinterpret_cast<void (*)(void*)>(kernels_own), registry);
}

// Returns whether the hook is certain to run. Nothing shows that of a static kernel.
bool make_sure_of_hook() {
    const Diversion diversion;
    SharedKernel library;
    void** slot = library.exists() ? library.slot_of(TWETO_HOOKED) : nullptr;
    if (slot && library.reaches_itself(slot, TWETO_HOOKED)) {
        kernels_own = library.find(TWETO_HOOKED);
        write_slot(redirected_slot = slot, reinterpret_cast<void*>(&redirected));
    }
    return slot != nullptr;
}

void take_hook() {
    if (!std::exchange(tweto_hook_taken, true)) start_plugin();
}

// Returns false if sc_start has nothing left to do.
bool hook_through_invoker() {
    // Of a kernel that it does not know, the plugin only reports that.
    if (!knows_kernel()) return take_hook(), true;
    const bool was_started = has_started();
    if (!initialize_calling(&take_hook)) return false;
    if (has_started() && !std::exchange(tweto_hook_taken, true) && !is_off("TWETO"))
        give_up("cannot hook the kernel", was_started
                                              ? "sc_initialize or sc_cycle came before sc_start"
                                              : "its list of modules is not as expected");
    return true;
}

// Returns false if the kernel's own sc_start is to run.
bool start(const void* duration, int policy) {
    if (has_memory_sanitizer()) return false;
    static bool is_settled = tweto_hook_taken || !wants_plugin() || make_sure_of_hook();
    if (has_made_way()) tweto_hook_taken = false, is_settled = make_sure_of_hook();
    if (!is_settled && !tweto_hook_taken && !hook_through_invoker()) return true;
    return try_start(duration, policy);
}

} // namespace

void interposed(void*) asm(TWETO_HOOKED);
void wrapped(void*) asm("__wrap_" TWETO_HOOKED);
void unwrapped(void*) asm("__real_" TWETO_HOOKED);

[[gnu::weak]] void interposed(void* registry) {
    run_hook(reinterpret_cast<void (*)(void*)>(next_definition(TWETO_HOOKED)), registry);
}

[[gnu::weak]] void wrapped(void* registry) { run_hook(unwrapped, registry); }

void start_interposed() asm(TWETO_START);
void start_wrapped() asm("__wrap_" TWETO_START);
void start_unwrapped() asm("__real_" TWETO_START);

[[gnu::weak]] void start_interposed() {
    static auto* const next = reinterpret_cast<void (*)()>(next_definition(TWETO_START));
    if (!start(nullptr, 0)) next();
}

[[gnu::weak]] void start_wrapped() {
    if (!start(nullptr, 0)) start_unwrapped();
}

void start_for_interposed(const void*, int) asm(TWETO_START_FOR);
void start_for_wrapped(const void*, int) asm("__wrap_" TWETO_START_FOR);
void start_for_unwrapped(const void*, int) asm("__real_" TWETO_START_FOR);

[[gnu::weak]] void start_for_interposed(const void* duration, int policy) {
    static auto* const next =
        reinterpret_cast<void (*)(const void*, int)>(next_definition(TWETO_START_FOR));
    if (!start(duration, policy)) next(duration, policy);
}

[[gnu::weak]] void start_for_wrapped(const void* duration, int policy) {
    if (!start(duration, policy)) start_for_unwrapped(duration, policy);
}

} // namespace tweto
