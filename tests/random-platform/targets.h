// Targets that share one transport function and differ in their virtual functions.
#pragma once
#include "changes.h"
#include "digest.h"
#include "payloads.h"
#include "sockets.h"
#include <cstring>
#include <functional>
#include <stdexcept>
#include <utility>

// What one target knows of another: a slow partner costs it a wait state.
struct Device : sc_module {
    explicit Device(unsigned latency_ns) : latency_ns(latency_ns) { all.push_back(this); }
    unsigned total_latency_ns() const { return latency_ns + (partner->latency_ns > 9); }

    static inline std::vector<Device*> all;
    unsigned latency_ns;
    Device* partner = this;
};

inline uint32_t unchanged(uint32_t value) { return value; }
inline uint32_t inverted(uint32_t value) { return ~value; }

template <template <class> class Input> class Target : public Device {
public:
    Target(sc_module_name, unsigned size, unsigned latency_ns)
        : Device(latency_ns), words(size / 4), in(this, 1) {}
    auto& input() { return in[0]; }

    void transport(Payload& p, sc_time& delay) {
        if (!holds(p)) return p.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        if (!admit(p, delay)) return p.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
        offer_moment(Place::Target);
        Trail::mark(p, latency_ns);
        delay += sc_time(total_latency_ns(), SC_NS);
        access(p);
        p.set_response_status(tlm::TLM_OK_RESPONSE);
    }
    unsigned debug(Payload& p) {
        if (!holds(p)) return 0;
        access(p);
        return p.get_data_length();
    }
    void tagged_transport(int tag, Payload& p, sc_time& delay) {
        seen.add(tag);
        transport(p, delay);
    }
    unsigned tagged_debug(int tag, Payload& p) {
        seen.add(tag);
        return debug(p);
    }

protected:
    virtual bool admit(Payload&, sc_time&) { return true; }
    virtual uint32_t read(unsigned index) = 0;
    virtual void write(unsigned index, uint32_t value) = 0;

    void end_of_elaboration() override {
        add_knob([this](unsigned n) { return assignment(latency_ns, n % 20); });
        add_knob([this](unsigned n) { return assignment(partner, all[n % all.size()]); });
        add_knob([this](unsigned) {
            return assignment(filter, filter == unchanged ? inverted : unchanged);
        });
        add_knob([this](unsigned) {
            spare_words = std::vector<uint32_t>(words);
            return exchange_of(words, spare_words);
        });
    }

    std::vector<uint32_t> words;

private:
    bool holds(const Payload& p) const { return p.get_address() / 4 < words.size(); }
    void access(Payload& p) {
        const unsigned index = p.get_address() / 4;
        uint32_t value = 0;
        if (p.is_read()) {
            value = filter(read(index));
            std::memcpy(p.get_data_ptr(), &value, p.get_data_length());
        } else {
            std::memcpy(&value, p.get_data_ptr(), p.get_data_length());
            write(index, value);
        }
        seen.add(value + index);
    }
    void end_of_simulation() override { seen.print(name()); }

    Input<Target> in;
    uint32_t (*filter)(uint32_t) = unchanged;
    std::vector<uint32_t> spare_words;
    Digest seen;
};

template <template <class> class Input> class Memory : public Target<Input> {
public:
    using Target<Input>::Target;

private:
    uint32_t read(unsigned index) override { return this->words[index]; }
    void write(unsigned index, uint32_t value) override { this->words[index] = value; }
};

// Writes have effects through callbacks, which now and then change the latency or trade places.
template <template <class> class Input> class RegisterFile : public Target<Input> {
public:
    using Target<Input>::Target;

private:
    void end_of_elaboration() override {
        Target<Input>::end_of_elaboration();
        add_knob([this](unsigned) { return exchange_of(on_read, spare_on_read); });
    }
    uint32_t read(unsigned index) override { return on_read(this->words[index]); }
    void write(unsigned index, uint32_t value) override {
        on_write[index % 3](index, value);
        if (value % 251 == 0) std::swap(on_write[0], on_write[1]);
    }

    std::function<uint32_t(uint32_t)> on_read = [reads = 0u](uint32_t value) mutable {
        return value + ++reads;
    };
    std::function<uint32_t(uint32_t)> spare_on_read = inverted;
    std::function<void(unsigned, uint32_t)> on_write[3] = {
        [this](unsigned index, uint32_t value) { this->words[index] |= value; },
        [this](unsigned index, uint32_t value) { this->words[index] &= ~value; },
        [this](unsigned, uint32_t value) {
            if (value % 61 == 0) this->latency_ns = value % 23;
        },
    };
};

// Lets other processes run in the middle of a transaction.
template <template <class> class Input> class SlowMemory : public Memory<Input> {
public:
    using Memory<Input>::Memory;

private:
    bool admit(Payload& p, sc_time& delay) override {
        if (p.is_write()) {
            sc_core::wait(std::exchange(delay, SC_ZERO_TIME));
            written.notify(SC_ZERO_TIME);
        } else if (p.get_address() % 16 == 0) {
            sc_core::wait(sc_time(30, SC_NS), written);
        }
        return true;
    }

    sc_event written;
};

template <template <class> class Input> class FaultyMemory : public Memory<Input> {
public:
    using Memory<Input>::Memory;

private:
    bool admit(Payload& p, sc_time&) override {
        if (++accesses % 37 == 0) throw std::runtime_error("parity");
        if (accesses % 101 == 0) SC_REPORT_ERROR("memory", "uncorrectable");
        return p.is_read() || p.get_data_length() == 4;
    }

    unsigned accesses = 0;
};
