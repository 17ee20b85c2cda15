// Clocked methods call the C and C++ libraries on every cycle, and keep their wake lists. One of
// those calls fails now and then, and the model's handler then wakes a method that is yet to run.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <new>
#include <systemc>
using namespace sc_core;

sc_event* alarm_event;
unsigned order;
volatile std::size_t too_much = ~std::size_t{0} / 4;
void* volatile kept;

struct Stage : sc_module {
    sc_in<bool> clock;
    std::map<int, double> seen;
    std::list<int> recent;
    unsigned id = 0, cycles = 0;

    SC_CTOR(Stage) {
        SC_METHOD(tick);
        sensitive << clock.pos() << *alarm_event;
    }

    void tick() {
        order = order * 31 + id;
        const int key = std::rand() % 64;
        seen[key] += std::sin(key);
        recent.push_back(key);
        if (recent.size() > 4) seen.erase(recent.front()), recent.pop_front();
        if (++cycles % 4000 != 0 || id != 5) return;
        try {
            kept = operator new(too_much);
        } catch (const std::bad_alloc&) {
            order += 1;
        }
    }
};

int sc_main(int, char**) {
    sc_event alarm;
    alarm_event = &alarm;
    std::set_new_handler([] {
        alarm_event->notify();
        throw std::bad_alloc();
    });
    sc_report_handler::set_actions(SC_WARNING, SC_DO_NOTHING);
    sc_clock clock("clock", 1, SC_NS);
    sc_vector<Stage> stages("stage", 12);
    for (unsigned id = 0; id < stages.size(); ++id) stages[id].id = id, stages[id].clock(clock);
    sc_start(20000, SC_NS);
    for (Stage& stage : stages) std::printf("%u %zu\n", stage.cycles, stage.seen.size());
    std::printf("order %08x\n", order);
    return 0;
}
