// A ring of threads that pass tokens through FIFOs.
#pragma once

#include "journal.h"

struct Stage : sc_module {
    sc_fifo_in<int> in;
    sc_fifo_out<int> out;

#if SC_VERSION_MAJOR < 3
    SC_HAS_PROCESS(Stage);
#endif
    Stage(sc_module_name, Journal& journal, Dice dice, unsigned tokens)
        : journal(journal), dice(dice), tokens(tokens), rests_once_in(dice.between(1, 12)) {
        SC_THREAD(run);
    }

    void run() {
        for (unsigned token = 0; token < tokens; ++token) out.write(token);
        while (!journal.is_finished()) {
            int token = 0;
            if (!dice.one_in(4) || !in.nb_read(token)) token = in.read();
            journal.activation("took");
            Journal::note("token", token);
            Journal::note("available", in.num_available());
            if (dice.one_in(rests_once_in) || journal.is_crowded()) {
                wait(dice.delay());
                journal.activation("rested");
            }
            if (!dice.one_in(4) || !out.nb_write(token + 1)) out.write(token + 1);
            journal.activation("gave");
            Journal::note("free", out.num_free());
        }
    }

    Journal& journal;
    Dice dice;
    unsigned tokens, rests_once_in;
};

struct Pipeline : sc_module {
    Pipeline(sc_module_name, Journal& journal, Dice& dice) {
        std::vector<sc_fifo<int>*> fifos(dice.between(2, 6));
        for (auto& fifo : fifos) fifo = new sc_fifo<int>(dice.between(1, 4));
        for (unsigned index = 0; index < fifos.size(); ++index) {
            // The tokens fit in the FIFOs, so the ring cannot deadlock.
            unsigned room = fifos[index]->num_free();
            unsigned tokens = index == 0 || dice.one_in(2) ? room : 0;
            auto* stage = new Stage(sc_gen_unique_name("stage"), journal, dice.fork(), tokens);
            stage->out(*fifos[index]);
            stage->in(*fifos[(index + 1) % fifos.size()]);
        }
    }
};
