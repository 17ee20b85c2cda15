// What sc_bind holds is constant only if it is a member and a plain pointer. An event queue's
// callback is constant only if no other queue can take its place.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <iostream>
#include <memory>
#include <systemc>
#include <tlm_utils/peq_with_cb_and_phase.h>
using namespace sc_core;

struct Counter {
    long count = 0;
    void tick() {
        std::cout << ++count << ' ';
        if (count < 5) next_trigger(1, SC_NS);
    }
    void add(long& total) {
        std::cout << (total += 10) << ' ';
        if (total < 50) next_trigger(1, SC_NS);
    }
};

struct Top : sc_module {
    using Queue = tlm_utils::peq_with_cb_and_phase<Top>;
    Counter counter;
    Queue member{this, &Top::first};
    std::unique_ptr<Queue> replaced = std::make_unique<Queue>(this, &Top::first);
    tlm::tlm_generic_payload payload;

    SC_CTOR(Top) {
        sc_spawn_options method;
        method.spawn_method();
        sc_spawn(std::bind(&Counter::tick, &counter), "pointer", &method);
        sc_spawn(std::bind(&Counter::tick, Counter{}), "copy", &method);
        sc_spawn(std::bind(&Counter::add, &counter, 0L), "argument", &method);
        SC_THREAD(run);
    }
    void first(tlm::tlm_generic_payload&, const tlm::tlm_phase&) { std::cout << "first "; }
    void second(tlm::tlm_generic_payload&, const tlm::tlm_phase&) { std::cout << "second "; }

    void run() {
        for (int round = 0; round < 4; ++round) {
            member.notify(payload, tlm::BEGIN_REQ, sc_time(1, SC_NS));
            replaced->notify(payload, tlm::BEGIN_REQ, sc_time(2, SC_NS));
            wait(5, SC_NS);
            replaced.reset();
            replaced = std::make_unique<Queue>(this, round % 2 ? &Top::first : &Top::second);
        }
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start();
    std::cout << '\n';
    return 0;
}
