// Traces transactions. A tap is put into a binding only when there is a trace, and works with any
// bus.
//
// The tap at an initiator opens a record and reports it. A tap between a bus and a target adds the
// target's name to that record, so the trace follows a map that changes.
#pragma once
#include "agent.h"
#include <list>
#include <tlm>

namespace tweto::host {

class BusTap : public sc_core::sc_module, tlm::tlm_fw_transport_if<>, tlm::tlm_bw_transport_if<> {
public:
    tlm::tlm_target_socket<> in{"in"};
    tlm::tlm_initiator_socket<> out{"out"};

    // `from` is a bus unless `is_at_initiator`.
    BusTap(sc_core::sc_module_name name, Agent& agent, std::string from, std::string to,
           bool is_at_initiator);

    // For the end of the run, which often comes within a transaction.
    static void report_unfinished();

private:
    using Payload = tlm::tlm_generic_payload;
    struct Record {
        const BusTap *first, *last;
        const Payload* payload;
        const sc_core::sc_object* process;
        sc_core::sc_time time;
        // Copies, as an error may have destroyed the payload by the end of the run.
        tlm::tlm_command command;
        uint64_t address;
        unsigned length;
        Link::Bytes data;
    };

    void b_transport(Payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) override {
        in->invalidate_direct_mem_ptr(start, end);
    }
    unsigned transport_dbg(Payload& payload) override { return out->transport_dbg(payload); }

    void begin(const Payload& payload, const sc_core::sc_time& delay);
    void end(Payload& payload);
    [[gnu::cold, gnu::noinline]] void report(const Record& record, const std::string& error) const;
    // An access through a direct pointer would not be seen.
    bool hides_pointers() const {
        return is_selected && sc_core::sc_time_stamp() < agent.wishes.until;
    }

    // The latest comes first.
    static inline std::list<Record> open_records;
    Agent& agent;
    const std::string from, to;
    const bool is_at_initiator, is_selected;
};

} // namespace tweto::host
