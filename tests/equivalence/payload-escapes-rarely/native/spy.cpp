// A handler that keeps the addresses that it is given.
#include "../handler.h"
#include <stdexcept>

struct Receipt : tlm::tlm_extension<Receipt> {
    Note note{0};
    tlm_extension_base* clone() const override { return new Receipt; }
    void copy_from(const tlm_extension_base&) override {}
};

static Payload* payload;
static unsigned char* data;

struct Spy : Handler {
    unsigned calls = 0;
    void handle(Payload& p) override {
        payload = &p;
        data = p.get_data_ptr();
        if (!p.get_extension<Note>()) p.set_extension(new Note(77));
        if (!p.get_extension<Receipt>()) p.set_extension(new Receipt);
        p.get_extension<Note>()->value += p.get_address() + data[0];
        if (++calls % 5 == 0) throw std::runtime_error("caught in the act");
    }
};

Handler& spy() {
    static Spy instance;
    return instance;
}

void spy_tamper() {
    data[1] ^= payload->get_address();
    payload->set_address(payload->get_address() + 4);
    payload->set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
}

bool spy_saw(const Payload* p, const void* d) { return p == payload && d == data; }
