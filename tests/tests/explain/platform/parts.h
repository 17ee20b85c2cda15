// The modules of the platform. The tests find lines by the comments that end them.
#pragma once
#include "foo.h"
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
using namespace sc_core;

// It spends as many rounds on a transaction as its data length says.
struct Ram : sc_module {
    tlm_utils::simple_target_socket<Ram> in{"in"};
    volatile unsigned state = 1;
    SC_CTOR(Ram) { in.register_b_transport(this, &Ram::transport); }
    void transport(tlm::tlm_generic_payload& payload, sc_time&) {
        state = stir(state, payload.get_data_length()); // line: ram
    }
};

struct Bus : sc_module {
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::multi_passthrough_initiator_socket<Bus> out{"out"};
    SC_CTOR(Bus) { in.register_b_transport(this, &Bus::transport); }
    void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
        out[payload.get_address() % 3]->b_transport(payload, delay); // line: bus
    }
};

struct Core : sc_module {
    tlm_utils::simple_initiator_socket<Core> out{"out"};
    SC_CTOR(Core) { SC_METHOD(step); }
    void step() {
        tlm::tlm_generic_payload payload;
        sc_time delay;
        out->b_transport(payload, delay); // line: core
    }
};

struct Tile : sc_module {
    Core core{"core"};
    Ram ram{"ram"};
    SC_CTOR(Tile) { core.out(ram.in); }
};

struct Lamp : sc_module {
    sc_in<int> level{"level"};
    int seen = 0;
    SC_CTOR(Lamp) {
        SC_METHOD(show);
        sensitive << level;
    }
    void show() { seen = level.read(); }
};

struct Odd : sc_module {
    tlm_utils::simple_initiator_socket<Odd> out{"out"};
    SC_CTOR(Odd) { SC_METHOD(step); }
    void step() {
        tlm::tlm_generic_payload payload;
        sc_time delay;
#line 7 "<img src=x>\"&\033[2J.h"
        out->b_transport(payload, delay);
    }
};
