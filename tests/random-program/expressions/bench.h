// Calls the generated expressions through a port, in three rounds.
#pragma once

#include "result.h"

#include <systemc>

#include <cfenv>

// The base of the module that has a virtual function for each expression.
struct Calculator : sc_core::sc_module, virtual sc_core::sc_interface {
    Result result;
};

// The base of the module whose threads deliver the operands.
template <class Unit, unsigned operands> struct Bench : sc_core::sc_module {
    static constexpr int rounds = 3;

    sc_core::sc_port<Unit> unit{"unit"};
    Word members[operands];
    volatile Word variables[operands];
    // Tweto watches members only in a loop, and the native compiler cannot remove this one.
    int repeats = 3;

    SC_CTOR(Bench) {
        load(table);
        SC_THREAD(change_operands);
    }

    void end_round() { wait(10, sc_core::SC_NS); }

private:
    void load(const Word* words) {
        copy_words(members, words, operands);
        copy_words(variables, words, operands);
    }

    // Watched code must be turned away in the second round, and may be entered again in the third.
    void change_operands() {
        wait(5, sc_core::SC_NS);
        load(other_table);
        end_round();
        load(table);
    }
};
