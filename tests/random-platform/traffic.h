// A repeatable sequence of random transactions, and a digest of their results.
#pragma once
#include "digest.h"
#include "payloads.h"
#include <cstring>
#include <random>

template <class Payloads, class Extension> class Traffic {
public:
    // Some addresses lie beyond `span`, where nothing is mapped.
    Traffic(unsigned seed, unsigned span) : random(seed), limit(span + span / 16) {}

    // Calls `send` with the next transaction. Catching here keeps `wait` out of the handler.
    template <class Send> void next(Send send) {
        try {
            payloads.with([&](Payload& bare) {
                Extension::with(bare, [&](Payload& p) { transact(p, send); });
            });
        } catch (const sc_report& report) {
            results.add(std::strlen(report.get_msg()));
        } catch (const std::exception& error) {
            results.add(std::strlen(error.what()));
        }
        results.add(sc_time_stamp().value());
        results.add(sc_delta_count());
    }

    Digest results;

private:
    template <class Send> void transact(Payload& p, Send send) {
        uint32_t data = random();
        const unsigned length = random() % 4 ? 4 : 1 + random() % 2;
        p.set_command(random() % 2 ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
        p.set_address(random() % limit / 4 * 4);
        p.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
        p.set_data_length(length);
        p.set_streaming_width(length);
        p.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
        send(p);
        results.add(data);
        results.add(p.get_address());
        results.add(p.get_response_status());
        if (const Trail* trail = p.get_extension<Trail>()) results.add(trail->marks);
        process_order.add(data);
    }

    std::minstd_rand random;
    unsigned limit;
    Payloads payloads;
};
