// A stack payload and its data have one address each, even if native code only rarely sees them.
// That code may keep the addresses, write through them later, attach extensions and throw.
#include "handler.h"
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <iostream>
#include <stdexcept>
using namespace sc_core;

struct Adder : Handler {
    void handle(Payload& p) override {
        p.get_data_ptr()[0] += p.get_address();
        if (Note* note = p.get_extension<Note>()) ++note->value;
        p.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    Adder adder;
    Handler* handler = &adder;
    SC_CTOR(Target) { in.register_b_transport(this, &Target::transport); }
    void transport(Payload& p, sc_time&) { handler->handle(p); }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    Target& target;
    unsigned hash = 0, recognised = 0, thrown = 0;
    SC_HAS_PROCESS(Cpu);
    Cpu(sc_module_name, Target& t) : target(t) { SC_THREAD(run); }
    void transact(unsigned i, bool spied) {
        unsigned data = i;
        sc_time delay;
        Payload p;
        p.set_address(i);
        p.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
        if (i % 3 == 0) p.set_extension(new Note(i));
        out->b_transport(p, delay);
        if (spied) target.handler = &spy();
        out->b_transport(p, delay);
        target.handler = &target.adder;
        // The spy must see these writes, and the code after it must see the spy's.
        p.set_address(i * 5);
        data += 0x100;
        if (spied) spy_tamper();
        hash = hash * 31 + data + p.get_address() + p.get_response_status();
        if (spied && i % 2) out->b_transport(p, delay);
        if (spied && i % 7 == 0) recognised += spy_saw(&p, &data);
        if (Note* note = p.get_extension<Note>()) hash += note->value;
        hash = hash * 31 + data + Note::alive;
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            try {
                transact(i, i % 997 == 0);
            } catch (const std::runtime_error&) {
                target.handler = &target.adder;
                ++thrown;
            }
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0)
                std::cout << hash << " recognised " << recognised << " thrown " << thrown
                          << " leaked " << Note::alive << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Target target("target");
    Cpu cpu("cpu", target);
    cpu.out(target.in);
    sc_start();
    return 0;
}
