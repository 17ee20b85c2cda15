#include "wire.h"

namespace {

template <class Value> Wire* make_signal(Dice& dice) {
    switch (dice.below(3)) {
    case 0:
        return new WireOf<sc_signal<Value, SC_ONE_WRITER>>;
    case 1:
        return new WireOf<sc_signal<Value, SC_MANY_WRITERS>>;
    default:
        return new WireOf<sc_signal<Value, SC_UNCHECKED_WRITERS>>;
    }
}

} // namespace

Wire* make_wire(Dice& dice) {
    switch (dice.below(7)) {
    case 0:
        return make_signal<bool>(dice);
    case 1:
        return make_signal<int>(dice);
    case 2:
        return make_signal<sc_dt::sc_logic>(dice);
    case 3:
        return make_signal<sc_dt::sc_uint<12>>(dice);
    case 4:
        return new WireOf<sc_buffer<bool, SC_ONE_WRITER>>;
    case 5:
        return new WireOf<sc_buffer<int, SC_MANY_WRITERS>>;
    default:
        return new WireOf<sc_signal_resolved>;
    }
}
