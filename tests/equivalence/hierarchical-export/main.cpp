// Calls through nested ports, exports and sockets reach the leaf that is finally bound, including
// a binding made in before_end_of_elaboration. An optional port stays unbound.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <utility>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

template <class Socket> unsigned read32(Socket& socket, uint64_t addr, sc_time& delay) {
    unsigned value = 0;
    Payload p;
    p.set_read();
    p.set_address(addr);
    p.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    p.set_data_length(4);
    p.set_streaming_width(4);
    socket->b_transport(p, delay);
    return value;
}
inline void reply(Payload& p, unsigned value) {
    std::memcpy(p.get_data_ptr(), &value, 4);
    p.set_response_status(tlm::TLM_OK_RESPONSE);
}

struct Rom : sc_module {
    tlm_utils::simple_target_socket<Rom> in{"in"};
    unsigned tag;
    Rom(sc_module_name, unsigned t) : tag(t) { in.register_b_transport(this, &Rom::transport); }
    void transport(Payload& p, sc_time& delay) {
        reply(p, tag * 1000 + p.get_address());
        delay += sc_time(tag, SC_NS);
    }
};

struct GainIf : virtual sc_interface {
    virtual unsigned gain() = 0;
};
struct Gain : GainIf {
    unsigned value;
    explicit Gain(unsigned v) : value(v) {}
    unsigned gain() override { return value; }
};

struct Core : sc_module {
    tlm_utils::simple_initiator_socket<Core> out{"out"};
    sc_port<GainIf, 0> gains{"gains"};
    sc_port<GainIf, 1, SC_ZERO_OR_MORE_BOUND> spare{"spare"};
    SC_CTOR(Core) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            hash = hash * 31 + read32(out, i, delay) * gains[i % gains.size()]->gain();
            if (spare.size() != 0) hash += spare->gain();
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0) std::cout << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

struct Cluster : sc_module {
    tlm::tlm_initiator_socket<> out{"out"};
    sc_port<GainIf, 0> gains{"gains"};
    Core core{"core"};
    SC_CTOR(Cluster) { core.out(out); }
    void before_end_of_elaboration() override { core.gains(gains); }
};

struct Board : sc_module {
    tlm::tlm_target_socket<> in{"in"};
    sc_export<GainIf> outer{"outer"}, inner{"inner"};
    Rom rom{"rom", 2};
    Gain gain{3};
    SC_CTOR(Board) { in(rom.in), inner(gain), outer(inner); }
};

int sc_main(int, char*[]) {
    Cluster cluster("cluster");
    Board board("board");
    Gain direct(11);
    cluster.out(board.in);
    cluster.gains(board.outer);
    cluster.gains(direct);
    sc_start(201, SC_US);
    board.gain.value = 5;
    sc_start(180, SC_US);
    direct.value = 13;
    sc_start();
    return 0;
}
