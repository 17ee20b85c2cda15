// How `Core` and `Console` reach the debugger, the traces and the test. Models do not call it.
#pragma once
#include <cstdint>
#include <string>

namespace tweto {
inline namespace v1 {

class Console;
class Core;

// The calls from a running model are marked as cold, which keeps them out of its fast path.
class Monitor {
public:
    // Each gives the newcomer its number, and says what is wanted of it.
    virtual void add(Core& core) = 0;
    virtual void add(Console& console) = 0;

    [[gnu::cold]] virtual void printed(const Console& console, unsigned char byte) = 0;
    [[gnu::cold]] virtual void executing(const Core& core, uint64_t pc, uint32_t bits,
                                         unsigned length) = 0;
    [[gnu::cold]] virtual void note(const Core& core, const std::string& text) = 0;

    // These return when the debugger lets the core go on.
    [[gnu::cold]] virtual void reached(Core& core, uint64_t pc) = 0;
    [[gnu::cold]] virtual void accessing(Core& core, uint64_t address, unsigned length,
                                         unsigned kinds) = 0;
    [[gnu::cold]] virtual void stepped(Core& core) = 0;

protected:
    ~Monitor() = default;
};

// Null unless `tweto` started the simulation. Shared libraries share it with the program.
[[gnu::visibility("default")]] inline Monitor* monitor = nullptr;

} // namespace v1
} // namespace tweto
