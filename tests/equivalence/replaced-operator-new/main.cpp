// A program that replaces the global operator new sees each payload allocate and release its
// extension array, even if the payload never leaves the stack.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <iostream>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;
extern thread_local unsigned long allocations, releases;

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    unsigned hash = 0;
    SC_CTOR(Target) { in.register_b_transport(this, &Target::transport); }
    void transport(Payload& p, sc_time&) { hash = hash * 31 + p.get_address(); }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    unsigned long allocated = 0, released = 0;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void transact(unsigned address) {
        sc_time delay;
        const unsigned long before = allocations;
        Payload p;
        allocated += allocations - before;
        p.set_address(address);
        out->b_transport(p, delay);
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            const unsigned long before = releases;
            transact(i);
            released += releases - before;
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0)
                std::cout << "allocated " << allocated << " released " << released << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Target target("target");
    cpu.out(target.in);
    sc_start();
    std::cout << target.hash << '\n';
    return 0;
}
