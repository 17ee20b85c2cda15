// wait(n) with good and bad counts, from each kind of process, and cut short by resets.
#include <iostream>
#include <systemc>
using namespace sc_core;

struct Top : sc_module {
    sc_clock clock{"clock", 10, SC_NS};
    sc_signal<bool> reset{"reset"};
    sc_in<bool> edge{"edge"};
    int starts = 0;

    SC_CTOR(Top) {
        edge(clock);
        SC_THREAD(count);
        sensitive << edge.pos();
        async_reset_signal_is(reset, true);
        SC_CTHREAD(count_clocked, edge.pos());
        reset_signal_is(reset, true);
        SC_METHOD(misuse);
        SC_THREAD(press_reset);
    }

    void attempt(int cycles) {
        const char* outcome = "woke";
        try {
            wait(cycles);
        } catch (const sc_report& report) {
            outcome = report.get_msg_type();
        }
        std::cout << sc_get_current_process_handle().name() << ", " << cycles << ": " << outcome
                  << " at " << sc_time_stamp() << '\n';
    }

    void count() {
        for (int turn = ++starts;; ++turn) attempt(turn % 9 - 1);
    }
    void count_clocked() { count(); }
    void misuse() { attempt(2); }

    void press_reset() {
        for (int turn = 0;; ++turn) {
            wait(203 + 7 * turn, SC_NS);
            reset.write(true);
            wait(turn % 3 * 9, SC_NS);
            reset.write(false);
        }
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start(5, SC_US);
    return 0;
}
