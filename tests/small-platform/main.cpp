// An initiator and a memory, for tests of the tools. The first argument is the exit status.
#include <csignal>
#include <cstdio>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
using namespace sc_core;

struct Memory : sc_module {
    tlm_utils::simple_target_socket<Memory> in{"in"};
    unsigned sum = 0;
    SC_CTOR(Memory) { in.register_b_transport(this, &Memory::transport); }
    void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
        sum = sum * 31 + payload.get_address();
        delay += sc_time(10, SC_NS);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 0; i < 1000; ++i) {
            tlm::tlm_generic_payload payload;
            sc_time delay;
            payload.set_address(i);
            out->b_transport(payload, delay);
            wait(delay);
        }
    }
};

static volatile std::sig_atomic_t children_ended = 0;

int sc_main(int argc, char* argv[]) {
    std::signal(SIGCHLD, [](int) { children_ended = 1; });
    Cpu cpu("/tmp/cpu");
    Memory memory("memory");
    cpu.out(memory.in);
    sc_start();
    std::printf("sum %08x at %s, children %d, arguments %d\n", memory.sum,
                sc_time_stamp().to_string().c_str(), children_ended, argc);
    return argc > 1 ? std::atoi(argv[1]) : 0;
}
