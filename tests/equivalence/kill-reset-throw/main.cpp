// throw_it, reset and kill reach a thread that waits inside b_transport. Its stack unwinds, and
// a reset restarts it from the top with the current configuration.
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

struct Interrupt {
    unsigned line;
};
struct Hold {
    unsigned& holders;
    explicit Hold(unsigned& h) : holders(h) { ++holders; }
    ~Hold() { --holders; }
};

struct System : sc_module {
    tlm_utils::simple_initiator_socket<System> out{"out"};
    tlm_utils::simple_target_socket<System> in{"in"};
    sc_process_handle worker;
    unsigned boot = 0, holders = 0, hash = 0;
    SC_CTOR(System) {
        in.register_b_transport(this, &System::transport);
        out(in);
        SC_THREAD(work);
        worker = sc_get_current_process_handle();
        SC_THREAD(control);
    }
    void transport(Payload& p, sc_time&) {
        Hold hold(holders);
        if (p.get_address() % 100 == 99) wait(100, SC_NS);
        reply(p, p.get_address());
    }
    void work() {
        log("start", boot);
        sc_time delay;
        for (unsigned pc = boot;; ++pc) try {
                hash = hash * 31 + read32(out, pc, delay);
            } catch (const Interrupt& irq) {
                log("interrupt", irq.line);
            } catch (const sc_unwind_exception& e) {
                log(e.is_reset() ? "reset" : "kill", pc);
                throw;
            }
    }
    void control() {
        wait(50050, SC_NS);
        worker.throw_it(Interrupt{7});
        wait(50025, SC_NS);
        boot = 4000;
        worker.reset();
        log("after reset", worker.terminated());
        wait(95010, SC_NS);
        worker.kill();
        log("after kill", worker.terminated());
    }
    void log(const char* what, unsigned value) {
        std::cout << what << ' ' << value << " hash " << hash << " holders " << holders << " at "
                  << sc_time_stamp() << " delta " << sc_delta_count() << '\n';
    }
};

int sc_main(int, char*[]) {
    System system("system");
    sc_start();
    return 0;
}
