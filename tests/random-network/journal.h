// The log of activations, which also decides when the run has done enough.
#pragma once

#include "mix.h"

class Journal {
public:
    explicit Journal(Ending ending) : ending(ending) {}

    // Begins a line with the running process and the kernel's clocks.
    void activation(const char* reason);
    // Begins a line for something that is not a process.
    static void stamp(const char* who, const char* reason);
    // Adds to the current line.
    static void note(const char* what);
    static void note(const char* what, long long value);

    void summarise() const;

    bool is_finished() const { return activations >= budget; }
    // Whether time must now advance, so that no loop of delta cycles uses up the budget.
    bool is_crowded() const { return activations - activations_before_now > crowd; }

private:
    static constexpr unsigned budget = 2000, crowd = 40;

    void finish() const;

    Ending ending;
    unsigned activations = 0, activations_before_now = 0, time_steps = 0;
    sc_time now;
};
