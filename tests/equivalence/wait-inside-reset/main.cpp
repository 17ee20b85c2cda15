// A thread that a method or another thread resets runs inside that call. Its wait must return
// there, although nothing else is queued or due.
#include <iostream>
#include <systemc>
using namespace sc_core;

void log(const char* what) {
    std::cout << what << " at " << sc_time_stamp() << ", delta " << sc_delta_count() << '\n';
}

struct Top : sc_module {
    sc_process_handle victim;
    SC_CTOR(Top) {
        SC_THREAD(count);
        victim = sc_get_current_process_handle();
        SC_METHOD(from_method);
        SC_THREAD(from_thread);
    }
    void count() {
        log("started");
        for (;;) {
            try {
                for (int step = 0; step < 40; ++step) wait(1, SC_NS);
                log("counted");
            } catch (int) {
                log("caught");
            }
        }
    }
    void from_method() {
        if (sc_time_stamp() == SC_ZERO_TIME) return next_trigger(100500, SC_PS);
        victim.reset();
        log("method is back");
        victim.throw_it(1);
        log("method is back again");
    }
    void from_thread() {
        wait(200250, SC_PS);
        victim.reset();
        log("thread is back");
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start(300, SC_NS);
    log("ended");
    return 0;
}
