#include "foo.h"
#include <tlm_utils/passthrough_target_socket.h>

struct Foo : sc_core::sc_module {
    tlm_utils::passthrough_target_socket<Foo> in{"in"};
    unsigned state = 1;
    SC_CTOR(Foo) {
        in.register_b_transport(this, &Foo::transport);
        SC_METHOD(reset);
    }
    void reset() { state = 2; }
    void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time&) {
        state = stir(state, payload.get_data_length());
    }
};

tlm::tlm_target_socket<>& make_foo(const char* name) { return (new Foo(name))->in; }

unsigned foo_stir(unsigned state, unsigned rounds) { return stir(state, rounds); }
