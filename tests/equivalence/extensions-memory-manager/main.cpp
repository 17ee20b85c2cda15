// Extensions keep their IDs, sticky ones survive pooling, and automatic ones are freed exactly
// when the last reference goes, which the target sometimes holds.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <iostream>
#include <memory>
#include <vector>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

template <int N> struct Note : tlm::tlm_extension<Note<N>> {
    static inline unsigned freed = 0;
    unsigned value;
    explicit Note(unsigned v) : value(v) {}
    tlm::tlm_extension_base* clone() const override { return new Note(value); }
    void copy_from(const tlm::tlm_extension_base& o) override {
        value = static_cast<const Note&>(o).value;
    }
    void free() override { ++freed, delete this; }
};
using Uses = Note<0>;
using Owner = Note<1>;

struct Pool : tlm::tlm_mm_interface {
    std::vector<std::unique_ptr<Payload>> all;
    std::vector<Payload*> idle;
    Payload& take() {
        if (idle.empty()) idle.push_back(all.emplace_back(std::make_unique<Payload>(this)).get());
        Payload& p = *idle.back();
        idle.pop_back();
        p.acquire();
        return p;
    }
    void free(Payload* p) override { p->reset(), idle.push_back(p); }
};

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    unsigned hash = 0;
    SC_CTOR(Target) { in.register_b_transport(this, &Target::transport); }
    void transport(Payload& p, sc_time&) {
        if (!p.get_extension<Uses>()) p.set_extension(new Uses(0));
        hash = hash * 31 + ++p.get_extension<Uses>()->value;
        if (auto* owner = p.get_extension<Owner>()) hash += owner->value;
        if (p.get_address() == 100123 || p.get_address() == 190456) p.acquire();
        p.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    Pool pool;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1; i <= 200000; ++i) {
            Payload& p = pool.take();
            p.set_address(i);
            if (i % 3 != 0) p.set_auto_extension(new Owner(i));
            out->b_transport(p, delay);
            p.release();
            if (i % 50000 == 0)
                std::cout << "pool " << pool.all.size() << ' ' << Owner::freed << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Target target("target");
    cpu.out(target.in);
    sc_start();
    cpu.pool.all.clear();
    std::cout << target.hash << " freed " << Uses::freed << ' ' << Owner::freed << '\n';
    return 0;
}
