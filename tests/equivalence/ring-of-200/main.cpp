// Each of 200 nodes starts transactions that may travel the whole ring, through two call sites per
// hop. The run stays short, and each node applies its own key.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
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

constexpr unsigned node_count = 200;
static unsigned digest;

struct Node : sc_module {
    tlm_utils::simple_target_socket<Node> in{"in"};
    tlm_utils::simple_initiator_socket<Node> out{"out"};
    unsigned id = 0, key = 0;
    SC_CTOR(Node) {
        in.register_b_transport(this, &Node::transport);
        SC_THREAD(run);
        set_stack_size(1 << 20); // Room for 200 nested hops in any build.
    }
    void transport(Payload& p, sc_time& delay) {
        if (p.get_address() % node_count == id) return reply(p, key);
        if (p.get_address() < node_count) {
            delay += sc_time::from_value(key);
            return out->b_transport(p, delay);
        }
        out->b_transport(p, delay);
        p.get_data_ptr()[id % 4] += key;
    }
    void run() {
        for (unsigned i = 0; i < 50; ++i) {
            sc_time delay(1, SC_US);
            unsigned value = read32(out, (id * 7 + i * 37) % (2 * node_count), delay);
            digest = digest * 31 + value;
            wait(delay);
        }
    }
};

int sc_main(int, char*[]) {
    sc_vector<Node> ring("node", node_count);
    for (unsigned i = 0; i < node_count; ++i) {
        ring[i].id = i;
        ring[i].key = i * 3 + 1;
        ring[i].out(ring[(i + 1) % node_count].in);
    }
    sc_start(25, SC_US);
    std::cout << digest << " at " << sc_time_stamp() << '\n';
    ring[117].key = 1001;
    sc_start(22, SC_US);
    std::cout << digest << " at " << sc_time_stamp() << '\n';
    ring[0].key = 77;
    sc_start();
    std::cout << digest << " at " << sc_time_stamp() << " delta " << sc_delta_count() << '\n';
    return 0;
}
