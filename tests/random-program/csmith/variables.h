// A program's globals, which code without bitcode resets, so that Tweto does not see it write them.
#pragma once

#include <cstddef>

class Variables {
public:
    // Remembers the present value.
    void add(const volatile void* address, std::size_t size, bool is_integer);
    void restore() const;
    // Flips the lowest bit of every integer. No pointer or index of csmith's depends on one.
    void disturb_integers() const;

private:
    struct Variable;
    Variable* first = nullptr;
};

// Ends the process with SIGVTALRM unless it finishes soon. A busy machine does not shorten the
// time.
void limit_cpu_time();
