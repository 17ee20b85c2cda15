// Twenty instances of one class each reach their own channels through a multiport. A subclass of
// sc_export may change its interface while running; ports bound through it keep the old one.
#include <systemc>
#include <iostream>
using namespace sc_core;

struct Operation : virtual sc_interface {
    virtual unsigned apply(unsigned x) = 0;
};
struct Adder : sc_module, Operation {
    unsigned amount;
    Adder(sc_module_name, unsigned a) : amount(a) {}
    unsigned apply(unsigned x) override { return x + amount; }
};
struct Accumulator : Operation, sc_prim_channel {
    unsigned total = 0;
    unsigned apply(unsigned x) override { return total = total * 3 + x; }
};
struct Inverter : Operation {
    unsigned apply(unsigned x) override { return ~x; }
};

struct Switch : sc_export<Operation> {
    using sc_export::sc_export;
    void select(Operation& operation) { m_interface_p = &operation; }
};

struct Selector : sc_module, Operation {
    Switch selected{"selected"};
    Adder usual{"usual", 1000};
    Inverter other;
    unsigned calls = 0;
    SC_CTOR(Selector) { selected(usual); }
    unsigned apply(unsigned x) override {
        if (++calls == 5123) selected.select(other);
        if (calls == 20456) selected.select(usual);
        return selected->apply(x);
    }
};

struct Worker : sc_module {
    sc_port<Operation, 0> out{"out"};
    SC_CTOR(Worker) { SC_THREAD(run); }
    void run() {
        unsigned hash = 0;
        for (unsigned i = 1; i <= 10000; ++i) {
            hash = hash * 31 + out[(i + hash / 8) % out.size()]->apply(i);
            if (i % 100 == 0) wait(out->apply(i) % 5, SC_NS);
        }
        std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
    }
};

int sc_main(int, char*[]) {
    Adder small("small", 1), large("large", 77);
    Accumulator accumulator;
    Inverter inverter;
    Selector selector("selector");
    Operation* channels[] = {&small, &accumulator, &selector, &large, &inverter};
    sc_vector<Worker> workers("worker", 20);
    for (unsigned i = 0; i < workers.size(); ++i) {
        for (unsigned j = 0; j <= i / 5; ++j) workers[i].out(*channels[(i + 2 * j) % 5]);
        if (i % 3 == 0) workers[i].out(selector.selected);
    }
    sc_start();
    std::cout << selector.calls << " selected\n";
    return 0;
}
