// Socket callbacks that change while running apply to the next call: an empty slot is filled, a
// second registration keeps the callback but changes the tag, and a binder gets other callbacks.
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <iostream>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;
using Binder = tlm_utils::callback_binder_fw<tlm::tlm_base_protocol_types>;
using sc_dt::uint64;

struct Device : sc_module {
    tlm_utils::passthrough_target_socket<Device> plain{"plain"};
    tlm_utils::passthrough_target_socket_tagged<Device> tagged{"tagged"};
    tlm_utils::multi_passthrough_target_socket<Device> multi{"multi"};
    Binder::nb_func_type no_nb;
    Binder::b_func_type other_transport;
    Binder::dmi_func_type no_dmi;
    Binder::debug_func_type no_debug;
    SC_CTOR(Device) {
        tagged.register_b_transport(this, &Device::slow, 3);
        multi.register_b_transport(this, &Device::slow);
        other_transport.set_function(this, &Device::fast);
    }
    void slow(int tag, Payload&, sc_time& delay) { delay += sc_time(1 + tag, SC_NS); }
    void fast(int tag, Payload&, sc_time& delay) { delay += sc_time(1 + tag, SC_PS); }
    unsigned debug(Payload& p) { return p.get_address() % 7; }
    unsigned tagged_debug(int tag, Payload& p) { return tag + p.get_address() % 11; }
    void flush(unsigned i) {
        plain->invalidate_direct_mem_ptr(i, i + 1);
        tagged->invalidate_direct_mem_ptr(i, i + 2);
        multi[0]->invalidate_direct_mem_ptr(i, i + 3);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> plain{"plain"};
    tlm_utils::simple_initiator_socket_tagged<Cpu> tagged{"tagged"};
    tlm_utils::multi_passthrough_initiator_socket<Cpu> multi{"multi"};
    Device& device;
    unsigned hash = 0;
    SC_HAS_PROCESS(Cpu);
    Cpu(sc_module_name, Device& d) : device(d) {
        tagged.register_invalidate_direct_mem_ptr(this, &Cpu::tagged_invalidate, 5);
        SC_THREAD(run);
    }
    void invalidate(uint64, uint64 end) { hash += end; }
    void tagged_invalidate(int tag, uint64, uint64 end) { hash ^= end * (tag + 1); }
    void change(unsigned step) {
        if (step == 1) device.plain.register_transport_dbg(&device, &Device::debug);
        if (step == 2) device.multi.register_transport_dbg(&device, &Device::tagged_debug);
        if (step == 3) device.tagged.register_b_transport(&device, &Device::fast, 40);
        if (step == 4) plain.register_invalidate_direct_mem_ptr(this, &Cpu::invalidate);
        if (step == 5) multi.register_invalidate_direct_mem_ptr(this, &Cpu::tagged_invalidate);
        if (step == 6) tagged.register_invalidate_direct_mem_ptr(this, &Cpu::tagged_invalidate, 9);
        if (step == 7)
            dynamic_cast<Binder&>(*multi[0]).set_callbacks(device.no_nb, device.other_transport,
                                                           device.no_dmi, device.no_debug);
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            if (i % 25123 == 0) change(i / 25123);
            Payload p;
            sc_time delay;
            p.set_address(i);
            tagged->b_transport(p, delay);
            multi[0]->b_transport(p, delay);
            hash = hash * 31 + delay.value() + plain->transport_dbg(p);
            hash = hash * 31 + multi[0]->transport_dbg(p);
            device.flush(i);
            if (i % 1000 == 0) wait(delay);
            if (i % 25000 == 0) std::cout << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    sc_report_handler::set_actions(SC_WARNING, SC_DO_NOTHING);
    Device device("device");
    Cpu cpu("cpu", device);
    cpu.plain(device.plain);
    cpu.tagged(device.tagged);
    cpu.multi(device.multi);
    sc_start();
    std::cout << sc_report_handler::get_count(SC_WARNING) << " warnings\n";
    return 0;
}
