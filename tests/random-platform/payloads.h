// Where an initiator keeps its payloads, and what it attaches to them. Each `with` calls `use`
// with a payload that is ready, and tidies up even if `use` throws.
#pragma once
#include <tlm>
#include <memory>
#include <vector>
using Payload = tlm::tlm_generic_payload;

// Routers and targets each leave their mark on it.
struct Trail : tlm::tlm_extension<Trail> {
    uint64_t marks = 0;
    tlm_extension_base* clone() const override { return new Trail(*this); }
    void copy_from(const tlm_extension_base& other) override {
        marks = static_cast<const Trail&>(other).marks;
    }
    static void mark(Payload& p, uint64_t value) {
        if (Trail* trail = p.get_extension<Trail>()) trail->marks = trail->marks * 31 + value;
    }
};

struct StackPayload {
    template <class Use> void with(Use use) {
        Payload p;
        use(p);
    }
};

class MemberPayload {
public:
    template <class Use> void with(Use use) { use(payload); }

private:
    Payload payload;
};

class PooledPayload : tlm::tlm_mm_interface {
public:
    template <class Use> void with(Use use) {
        if (idle.empty()) idle.push_back(std::make_unique<Payload>(&manager()));
        std::unique_ptr<Payload, Release> p(idle.back().release());
        idle.pop_back();
        p->acquire();
        use(*p);
    }

private:
    struct Release {
        void operator()(Payload* p) const { p->release(); }
    };
    tlm::tlm_mm_interface& manager() { return *this; }
    void free(Payload* p) override {
        p->reset();
        idle.emplace_back(p);
    }
    std::vector<std::unique_ptr<Payload>> idle;
};

struct NoExtension {
    template <class Use> static void with(Payload& p, Use use) { use(p); }
};

// The extension is on the stack, so it comes off before the payload can free it.
struct LentExtension {
    struct Clear {
        void operator()(Payload* p) const { p->clear_extension<Trail>(); }
    };
    template <class Use> static void with(Payload& p, Use use) {
        Trail trail;
        p.set_extension(&trail);
        std::unique_ptr<Payload, Clear> loan(&p);
        use(p);
    }
};

// The payload frees the extension: on its return to the pool, or else in its destructor.
struct OwnedExtension {
    template <class Use> static void with(Payload& p, Use use) {
        if (p.has_mm())
            p.set_auto_extension(new Trail);
        else if (!p.get_extension<Trail>())
            p.set_extension(new Trail);
        use(p);
    }
};
