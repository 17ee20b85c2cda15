// Threads that wait for one of several events, while they are suspended, disabled, reset and
// killed.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <cstdio>
#include <random>
#include <systemc>
using namespace sc_core;

struct Top : sc_module {
    sc_event events[5];
    sc_event_or_list kept;
    std::vector<sc_process_handle> waiters;
    std::mt19937 random{1};

    SC_CTOR(Top) {
        kept |= events[0];
        kept |= events[3];
        for (int id = 0; id < 6; ++id) waiters.push_back(sc_spawn([this, id] { listen(id); }));
        SC_THREAD(disturb);
    }

    sc_event& any() { return events[random() % 5]; }

    void listen(int id) {
        for (;;) {
            // The same event may come twice.
            sc_event &first = any(), &second = any(), &third = any();
            switch (random() % 6) {
            case 0:
                wait(kept);
                break;
            case 1:
                wait(first);
                break;
            case 2:
                wait(first | second | third | events[4]);
                break;
            case 3:
                wait(sc_time(2, SC_NS), first | second);
                break;
            default:
                wait(first | second);
            }
            std::printf("%d %d %llu\n", id, timed_out(), sc_delta_count());
            if (random() % 8 == 0) any().notify();
        }
    }

    void disturb() {
        for (int step = 0; step < 1500; ++step) {
            sc_process_handle& waiter = waiters[random() % waiters.size()];
            switch (random() % 32) {
            case 0:
                waiter.suspend();
                break;
            case 1:
                waiter.reset();
                break;
            case 2:
            case 3:
            case 4:
                waiter.resume();
                break;
            }
            if (step % 50 == 10) waiters[0].disable();
            if (step % 50 == 20) waiters[0].enable();
            if (step == 1000) waiters.back().kill(), waiters.pop_back();
            any().notify(random() % 3, SC_NS);
            if (random() % 2) any().notify();
            wait(random() % 2, SC_NS);
        }
        try {
            wait(sc_event_or_list());
        } catch (const sc_report& report) {
            std::puts(report.get_msg());
        }
        while (!waiters.empty()) waiters.back().kill(), waiters.pop_back();
    }
};

int sc_main(int, char**) {
    sc_allow_process_control_corners = true;
    Top top("top");
    sc_start();
    return 0;
}
