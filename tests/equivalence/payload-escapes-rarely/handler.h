#pragma once
#include <tlm>
using Payload = tlm::tlm_generic_payload;

struct Note : tlm::tlm_extension<Note> {
    static inline int alive = 0;
    unsigned value;
    explicit Note(unsigned v) : value(v) { ++alive; }
    ~Note() override { --alive; }
    tlm_extension_base* clone() const override { return new Note(value); }
    void copy_from(const tlm_extension_base& other) override {
        value = static_cast<const Note&>(other).value;
    }
};

struct Handler {
    virtual void handle(Payload& p) = 0;
};

Handler& spy();
// These use the payload that the spy last handled, which must still be alive.
void spy_tamper();
bool spy_saw(const Payload* p, const void* data);
