// A thread fits its 32 KiB stack. The recursion has small frames, and the 256 KiB frame behind the
// same port is only ever entered by another thread, whose stack is large enough.
#include <systemc>
#include <iostream>
using namespace sc_core;

struct WalkIf : virtual sc_interface {
    virtual unsigned walk(unsigned depth, unsigned x) = 0;
    virtual unsigned bulk(unsigned x) = 0;
};

struct Walker : sc_module, WalkIf {
    sc_port<WalkIf> next{"next"};
    unsigned key = 3;
    SC_CTOR(Walker) {}
    unsigned walk(unsigned depth, unsigned x) override {
        if (depth == 0) return x % 1000 == 0 ? (wait(1, SC_US), x) : x;
        unsigned below = next->walk(depth - 1, x);
        return (below * key) ^ depth;
    }
    unsigned bulk(unsigned x) override {
        volatile unsigned scratch[65536];
        for (unsigned i = 0; i < 65536; ++i) scratch[i] = x + i * key;
        return scratch[x % 65536];
    }
};

struct Client : sc_module {
    sc_port<WalkIf> port{"port"};
    unsigned bulk_every, hash = 0;
    SC_HAS_PROCESS(Client);
    Client(sc_module_name, std::size_t stack, unsigned every) : bulk_every(every) {
        SC_THREAD(run);
        set_stack_size(stack);
    }
    void run() {
        for (unsigned i = 1; i <= 100000; ++i) {
            if (i == 50123 || i == 95456) bulk_every += bulk_every;
            hash = hash * 31 + port->walk(i % 500 == 0 ? 150 : 4, i);
            if (bulk_every != 0 && i % bulk_every == 0) hash += port->bulk(i);
        }
    }
};

int sc_main(int, char*[]) {
    Walker ping("ping"), pong("pong");
    Client small("small", 32 << 10, 0), large("large", 1 << 20, 5000);
    ping.next(pong);
    pong.next(ping);
    small.port(ping);
    large.port(ping);
    for (unsigned key : {5, 7, 9}) {
        sc_start(47, SC_US);
        std::cout << small.hash << ' ' << large.hash << " at " << sc_time_stamp() << '\n';
        pong.key = key;
    }
    return 0;
}
