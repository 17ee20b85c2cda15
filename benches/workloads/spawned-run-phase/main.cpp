// A UVM-style testbench: one static thread spawns every component's run phase at time zero.
// A sequence hands items to a driver, which makes TLM calls; all the work is in spawned threads.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstdio>
#include <cstring>
using namespace sc_core;
struct Item {
    uint32_t address, data;
};
struct Component : sc_module {
    Component(sc_module_name) {}
    virtual void run_phase() = 0;
};
struct Device : sc_module {
    tlm_utils::simple_target_socket<Device> in{"in"};
    uint32_t regs[64] = {};
    Device(sc_module_name) { in.register_b_transport(this, &Device::access); }
    void access(tlm::tlm_generic_payload& p, sc_time& delay) {
        uint32_t* reg = &regs[p.get_address() / 4 % 64];
        if (p.is_write())
            std::memcpy(reg, p.get_data_ptr(), 4);
        else
            std::memcpy(p.get_data_ptr(), reg, 4);
        delay += sc_time(5, SC_NS);
        p.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};
struct Sequencer : Component {
    using Component::Component;
    sc_fifo_out<Item> items;
    long count = 0;
    void run_phase() override {
        for (uint32_t i = 0, x = 1; i < count; i++, x = x * 1664525 + 1013904223)
            items.write({x >> 24, x});
    }
};
struct Driver : Component {
    using Component::Component;
    sc_fifo_in<Item> items;
    tlm_utils::simple_initiator_socket<Driver> out{"out"};
    uint32_t sum = 0;
    void run_phase() override {
        for (;;) {
            Item item = items.read();
            sc_time delay;
            for (int beat = 0; beat < 4; beat++) {
                tlm::tlm_generic_payload p;
                p.set_command(beat ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
                p.set_address(item.address + 4 * beat);
                p.set_data_ptr(reinterpret_cast<unsigned char*>(&item.data));
                p.set_data_length(4);
                out->b_transport(p, delay);
                sum = sum * 31 + item.data;
            }
            wait(delay);
        }
    }
};
std::ostream& operator<<(std::ostream& s, const Item&) { return s; }
struct Root : sc_module {
    Sequencer sequencer{"sequencer"};
    Driver driver{"driver"};
    Device device{"device"};
    sc_fifo<Item> fifo{"fifo", 1};
    SC_CTOR(Root) {
        sequencer.items(fifo);
        driver.items(fifo);
        driver.out(device.in);
        SC_THREAD(phases);
    }
    void phases() {
        for (sc_object* child : get_child_objects())
            if (auto* c = dynamic_cast<Component*>(child))
                sc_spawn(sc_bind(&Component::run_phase, c));
    }
};
int sc_main(int argc, char** argv) {
    Root root("root");
    root.sequencer.count = 2e6 * (argc > 1 ? atof(argv[1]) : 1);
    sc_start();
    std::printf("checksum %08x end %s\n", root.driver.sum, sc_time_stamp().to_string().c_str());
    return 0;
}
