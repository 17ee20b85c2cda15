// Only a socket's own fields are constant. The words on either side of each kind of socket are
// changed by code without bitcode, and every one of them is read at a constant offset.
#include <iostream>
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <utility>
using namespace sc_core;
using namespace tlm_utils;

void bump(unsigned long* words, std::size_t count);

struct Words {
    unsigned long words[160];
    Words() { std::fill(std::begin(words), std::end(words), 1); }
    template <std::size_t... I>
    [[gnu::always_inline]] unsigned long sum(std::index_sequence<I...>) {
        return (words[I] + ...);
    }
    [[gnu::always_inline]] unsigned long step() {
        bump(words, std::size(words));
        return sum(std::make_index_sequence<160>());
    }
};

struct Node : sc_module {
    Words a;
    simple_initiator_socket<Node> simple_out{"simple_out"};
    Words b;
    simple_target_socket<Node> simple_in{"simple_in"};
    Words c;
    simple_initiator_socket_tagged<Node> tagged_out{"tagged_out"};
    Words d;
    passthrough_target_socket<Node> through_in{"through_in"};
    Words e;
    multi_passthrough_initiator_socket<Node> multi_out{"multi_out"};
    multi_passthrough_target_socket<Node> multi_in{"multi_in"};
    Words f;

    SC_CTOR(Node) {
        simple_in.register_b_transport(this, &Node::transport);
        multi_in.register_b_transport(this, &Node::ignore);
        simple_out(simple_in);
        tagged_out(through_in);
        multi_out(multi_in);
        SC_THREAD(run);
    }
    void ignore(int, tlm::tlm_generic_payload&, sc_time&) {}
    void transport(tlm::tlm_generic_payload& p, sc_time&) {
        p.set_address(a.step() + b.step() + c.step() + d.step() + e.step() + f.step());
    }
    void run() {
        for (int i = 0; i < 3; ++i) {
            tlm::tlm_generic_payload p;
            sc_time delay;
            simple_out->b_transport(p, delay);
            std::cout << p.get_address() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Node node("node");
    sc_start();
    return 0;
}
