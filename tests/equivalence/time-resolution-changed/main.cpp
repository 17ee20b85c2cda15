// sc_time rounds zeros, fractions and halves as the library does, whether or not they are constant.
// With its error demoted, sc_set_time_resolution changes the results while running.
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Timer : virtual sc_interface {
    virtual sc_time delay(double value, sc_time_unit unit) = 0;
};
struct Converter : sc_module, Timer {
    SC_CTOR(Converter) {}
    sc_time delay(double value, sc_time_unit unit) override { return sc_time(value, unit); }
};

struct Cpu : sc_module {
    sc_port<Timer> timer{"timer"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void show(double value, sc_time_unit unit) {
        std::cout << timer->delay(value, unit).value() << ' ';
    }
    void show_constants() {
        show(0, SC_SEC);
        show(-0.0, SC_NS);
        show(0.4, SC_PS);
        show(0.49999999999999994, SC_PS);
        show(0.5, SC_PS);
        show(1.5, SC_PS);
        show(2.5, SC_PS);
        show(499, SC_FS);
        show(500, SC_FS);
        show(0.0005, SC_NS);
        show(1.0005, SC_NS);
        show(1.0 / 3, SC_US);
        show(0.1 + 0.2, SC_MS);
        show(1e-12, SC_SEC);
        show(4503599627370497, SC_PS);
        std::cout << sc_get_time_resolution() << '\n';
    }
    void run() {
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) sc_set_time_resolution(10, SC_PS);
            if (i == 150456) sc_set_time_resolution(100, SC_FS);
            hash = hash * 31 + timer->delay(10, SC_NS).value();
            hash = hash * 31 + timer->delay(i % 64 * 0.25, SC_PS).value();
            hash = hash * 31 + timer->delay(i * 0.0005, SC_NS).value();
            hash = hash * 31 + timer->delay(i % 1000, i % 2 ? SC_FS : SC_US).value();
            if (i % 1000 == 0) wait(1.5, SC_NS);
            if (i % 50000 == 0) {
                std::cout << hash << " at " << sc_time_stamp().value() << '\n';
                show_constants();
            }
        }
    }
};

int sc_main(int, char*[]) {
    sc_report_handler::set_actions(SC_ID_SET_TIME_RESOLUTION_, SC_DO_NOTHING);
    Cpu cpu("cpu");
    Converter converter("converter");
    cpu.timer(converter);
    sc_start();
    return 0;
}
