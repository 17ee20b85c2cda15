// A stack payload may be a base or a member of a larger object that the target reaches from it, and
// may go to the library's own functions, which read, replace and fill its extension array.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <iostream>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

struct Note : tlm::tlm_extension<Note> {
    static inline int alive = 0;
    unsigned value;
    explicit Note(unsigned v) : value(v) { ++alive; }
    ~Note() override { --alive; }
    tlm_extension_base* clone() const override { return new Note(value + 1); }
    void copy_from(const tlm_extension_base& other) override {
        value = static_cast<const Note&>(other).value;
    }
};
struct Late : tlm::tlm_extension_base {
    static unsigned enrol() { return register_extension(typeid(Late)); }
};

struct Burst : Payload {
    unsigned beats = 4;
    unsigned& total;
    explicit Burst(unsigned& t) : total(t) {}
    ~Burst() override { total += beats + get_address(); }
};
struct Request {
    unsigned data[2];
    Payload payload;
    unsigned after;
};

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    SC_CTOR(Target) { in.register_b_transport(this, &Target::transport); }
    void transport(Payload& p, sc_time&) {
        if (auto* burst = dynamic_cast<Burst*>(&p)) burst->beats += p.get_address() % 3;
        if (auto* note = p.get_extension<Note>()) note->value *= 3;
        if (p.get_data_length()) p.get_data_ptr()[4] ^= p.get_address();
        p.set_response_status(p.get_address() % 991 ? tlm::TLM_OK_RESPONSE
                                                    : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    unsigned hash = 0;
    sc_time delay;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void derived(unsigned i) {
        Burst burst(hash);
        burst.set_address(i);
        out->b_transport(burst, delay);
        if (burst.is_response_error()) hash += burst.get_response_string().size();
    }
    void nested(unsigned i) {
        Request request{{i, i * 3}, Payload(), i * 5};
        request.payload.set_address(i);
        request.payload.set_data_ptr(reinterpret_cast<unsigned char*>(request.data));
        request.payload.set_data_length(sizeof request.data);
        out->b_transport(request.payload, delay);
        hash = hash * 31 + request.data[0] + request.data[1] + request.after;
    }
    void copied(unsigned i) {
        Payload p;
        p.set_address(i);
        if (i % 2) p.set_extension(new Note(i));
        if (i == 100123) {
            // A new kind of extension, as loading a library brings, outgrows the array.
            const unsigned id = Late::enrol();
            p.resize_extensions();
            p.set_extension(id, new Note(9));
        }
        out->b_transport(p, delay);
        if (i % 613 == 0) {
            Payload copy;
            copy.deep_copy_from(p);
            out->b_transport(copy, delay);
            p.update_original_from(copy);
            hash += copy.get_address() + Note::alive;
        }
        if (Note* note = p.get_extension<Note>()) hash += note->value;
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            derived(i);
            nested(i);
            copied(i);
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0) std::cout << hash << " leaked " << Note::alive << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Target target("target");
    cpu.out(target.in);
    sc_start();
    return 0;
}
