// Values set in the last end_of_elaboration, in start_of_simulation and during initialisation
// are the ones that the run uses.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <utility>
#include <vector>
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

struct Table : sc_module {
    tlm_utils::simple_target_socket<Table> in{"in"};
    std::vector<unsigned> words;
    unsigned gain = 0, bias = 0, latency = 0;
    SC_CTOR(Table) { in.register_b_transport(this, &Table::transport); }
    void transport(Payload& p, sc_time& delay) {
        reply(p, words.empty() ? 0 : words[p.get_address() / 4 % words.size()] * gain + bias);
        delay += sc_time(latency, SC_NS);
    }
};

struct Loader : sc_module {
    Table& table;
    SC_HAS_PROCESS(Loader);
    Loader(sc_module_name, Table& t) : table(t) { SC_METHOD(initialise); }
    void end_of_elaboration() override { table.gain = 5; }
    void start_of_simulation() override {
        table.words = {2, 3, 5, 7, 11, 13, 17};
        table.latency = 3;
    }
    void initialise() { table.bias = 1000; }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 1) wait(SC_ZERO_TIME); // Let the loader's method run first.
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Table table("table");
    Loader loader("loader", table);
    cpu.out(table.in);
    sc_start();
    return 0;
}
