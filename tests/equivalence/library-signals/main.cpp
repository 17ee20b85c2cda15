// Signals of bool and sc_logic have their code in the library, and so do clocks. This uses each
// virtual function of each through ports, with events made late and a clock that changes its
// period.
#include <iostream>
#include <systemc>
using namespace sc_core;
using sc_dt::sc_logic;

unsigned digest;
void note(unsigned value) { digest = digest * 31 + value + sc_delta_count(); }

template <class T> T level(unsigned step);
template <> bool level(unsigned step) { return step / 2 % 2; }
template <> sc_logic level(unsigned step) { return sc_logic(int(step * step / 3 % 4)); }

template <class T, sc_writer_policy policy> struct Wire : sc_module {
    sc_in<bool> clock{"clock"};
    sc_signal<T, policy> signal{"signal"};
    sc_out<T> out{"out"};
    sc_in<T> in{"in"};
    unsigned step = 0;

    SC_HAS_PROCESS(Wire);
    Wire(sc_module_name name, sc_clock& source) : sc_module(name) {
        clock(source), out(signal), in(signal);
        SC_METHOD(drive);
        sensitive << clock.pos();
        SC_THREAD(listen);
    }
    void drive() { out.write(level<T>(step++)); }
    void listen() {
        wait(35, SC_NS);
        for (unsigned round = 0;; ++round) {
            wait(round % 3 == 0   ? in->value_changed_event()
                 : round % 3 == 1 ? in->posedge_event()
                                  : in->negedge_event());
            note(in->event() + 2 * in->posedge() + 4 * in->negedge() + 8 * (in.read() == T(true)));
            wait(clock.negedge_event());
            note(in->event());
        }
    }
};

template <class T> struct Wires {
    Wire<T, SC_ONE_WRITER> one;
    Wire<T, SC_MANY_WRITERS> many;
    Wire<T, SC_UNCHECKED_WRITERS> unchecked;
    explicit Wires(sc_clock& clock)
        : one(sc_gen_unique_name("one"), clock), many(sc_gen_unique_name("many"), clock),
          unchecked(sc_gen_unique_name("unchecked"), clock) {}
};

struct Gearbox : sc_clock {
    using sc_clock::sc_clock;
    void slow_down() { m_posedge_time *= 3; }
};

int sc_main(int, char*[]) {
    Gearbox clock("clock", 10, SC_NS, 0.3, 2, SC_NS, false);
    Wires<bool> bits(clock);
    Wires<sc_logic> logic(clock);
    for (int slice = 0; slice < 3; ++slice) {
        sc_start(2, SC_US);
        std::cout << digest << ' ' << bits.one.step << '\n';
        clock.slow_down();
    }
    return 0;
}
