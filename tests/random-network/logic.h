// Clocked and combinational methods, joined by ports and signals as in a hardware model.
#pragma once

#include "journal.h"

struct Cell : sc_module {
    sc_in<bool> clock;
    sc_in<int> left, right;
    sc_out<int> out;
    sc_out<bool> parity;

#if SC_VERSION_MAJOR < 3
    SC_HAS_PROCESS(Cell);
#endif
    Cell(sc_module_name, Journal& journal, Dice& dice, bool is_clocked)
        : journal(journal), modulus(dice.between(2, 9)) {
        if (!is_clocked) {
            SC_METHOD(combine);
            sensitive << left << right;
        } else {
            SC_METHOD(tick);
            if (dice.one_in(4))
                sensitive << clock;
            else
                sensitive << (dice.one_in(3) ? clock.neg() : clock.pos());
        }
        if (dice.one_in(2)) dont_initialize();
    }

    void tick() {
        journal.activation("tick");
        Journal::note("edge", clock.posedge() - clock.negedge());
        drive(++ticks);
    }

    void combine() {
        journal.activation("combine");
        drive(0);
    }

    void drive(int offset) {
        Journal::note(left.event() ? "changed" : "held", left.read());
        Journal::note(right.event() ? "changed" : "held", right.read());
        int value = (left.read() + 2 * right.read() + offset) % modulus;
        // A write that a second one takes back must cause no event.
        if (value == 1) out.write(-1);
        out.write(value);
        parity.write(value % 2);
    }

    Journal& journal;
    int modulus, ticks = 0;
};

struct Logic : sc_module {
    Logic(sc_module_name, Journal& journal, Dice& dice, unsigned count,
          const std::vector<sc_clock*>& clocks)
        : values("value", count), parities("parity", count) {
        for (unsigned index = 0; index < count; ++index) {
            bool is_clocked = index == 0 || dice.one_in(2);
            auto* cell = new Cell(sc_gen_unique_name("cell"), journal, dice, is_clocked);
            // Only a clock's edge lets a value flow back to an earlier cell, so the logic settles.
            if (index > 0 && dice.one_in(5))
                cell->clock(parities[dice.below(index)]);
            else
                cell->clock(*dice.pick(clocks));
            cell->left(values[dice.below(is_clocked ? count : index)]);
            cell->right(values[dice.below(is_clocked ? count : index)]);
            cell->out(values[index]);
            cell->parity(parities[index]);
        }
    }

    sc_vector<sc_signal<int>> values;
    sc_vector<sc_signal<bool>> parities;
};
