// After a run of waits in place, the thread does one thing that the next wait must notice.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <iostream>
#include <systemc>
using namespace sc_core;

void notify_natively(sc_event& event);
bool is_set_natively(const bool& flag);

void log(const char* what) {
    std::cout << what << " at " << sc_time_stamp() << ", delta " << sc_delta_count() << '\n';
}

struct Doorbell : sc_prim_channel {
    void update() override { log("rung"); }
};

struct Top : sc_module {
    sc_signal<int> line{"line"};
    sc_fifo<int> fifo{"fifo", 4};
    Doorbell doorbell;
    sc_event poke, never;
    sc_process_handle self, sleeper;
    bool flag = false;

    SC_CTOR(Top) {
        SC_THREAD(run);
        self = sc_get_current_process_handle();
        SC_THREAD(sleep);
        sleeper = sc_get_current_process_handle();
        SC_METHOD(observe);
        sensitive << line << poke << fifo.data_written_event();
        dont_initialize();
    }

    void observe() {
        log("observed");
        self.enable();
    }

    void sleep() {
        log("sleeper starts");
        wait(never);
    }

    void disturb(int kind) {
        switch (kind) {
        case 0:
            return line.write(line.read() + 1);
        case 1:
            return poke.notify();
        case 2:
            return poke.notify(SC_ZERO_TIME);
        case 3:
            return poke.notify(3, SC_NS);
        case 4:
            return poke.notify(10, SC_NS);
        case 5:
            return poke.notify(25, SC_NS), poke.cancel();
        case 6:
            return notify_natively(poke);
        case 7:
            return fifo.write(1);
        case 8:
            return doorbell.async_request_update();
        case 9:
            return sc_pause();
        case 10:
            return (void)sc_spawn([] { log("spawned"); });
        case 11:
            return sleeper.reset();
        case 12:
            return sleeper.kill();
        case 13:
            return wait(sc_time(1, SC_NS), never);
        case 14:
            return (void)is_set_natively(flag);
        case 15:
            return self.sync_reset_on();
        case 16:
            return sc_stop();
        }
    }

    int next = 0;
    void run() {
        self.sync_reset_off();
        log("run starts");
        for (;;) {
            for (int step = 0; step < 6; ++step) {
                if (step == 4) disturb(next++);
                wait(10, SC_NS);
            }
            log(timed_out() ? "timed out" : "went round");
        }
    }
};

// A thread that ends with a wait horizon must leave none behind for the one that follows it.
struct Relay : sc_module {
    sc_event baton;
    SC_CTOR(Relay) {
        SC_THREAD(first);
        SC_THREAD(second);
        SC_THREAD(third);
    }
    void first() {
        for (int step = 0; step < 4; ++step) wait(1, SC_PS);
        baton.notify(SC_ZERO_TIME);
    }
    void follow() {
        wait(baton);
        wait(1, SC_PS);
        log(sc_get_current_process_handle().name());
    }
    void second() { follow(); }
    void third() { follow(); }
};

int sc_main(int, char*[]) {
    Top top("top");
    Relay relay("relay");
    sc_start();
    log("paused");
    sc_start();
    log("stopped");
    return 0;
}
