// Drives a signal, whose functions Tweto's scheduler would replace, and calls an inline function.
// With ONLY_COPIES, the file has nothing but its copies of those, as an instrumented kernel would.
#include <systemc>

[[gnu::noinline]] inline bool is_odd(unsigned value) { return value % 2; }

#ifdef ONLY_COPIES
auto keep() { return is_odd; }
template class sc_core::sc_signal_t<bool, sc_core::SC_ONE_WRITER>;
#else
struct Driver : sc_core::sc_module {
    sc_core::sc_inout<bool> out{"out"};
    SC_CTOR(Driver) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 0; i < 1000; ++i) {
            out->write(is_odd(i) && !out->read());
            wait(1, sc_core::SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    sc_core::sc_signal<bool> wire;
    Driver driver("driver");
    driver.out(wire);
    sc_core::sc_start();
    return 0;
}
#endif
