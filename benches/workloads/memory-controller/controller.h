// A DRAM controller with non-blocking transport. One method chooses each command.
#pragma once
#include "timing.h"
#include <list>
#include <memory>
#include <optional>
#include <tlm>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_target_socket.h>

using Payload = tlm::tlm_generic_payload;

struct Request {
    Payload* payload;
    unsigned row;
    uint64_t number;
};

struct Bank {
    std::optional<unsigned> open_row;
    std::list<Request> queue;
};

// Which of a bank's requests to serve next.
struct Policy {
    virtual ~Policy() = default;
    virtual std::list<Request>::iterator choose(Bank& bank) const = 0;
};

class Controller : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<Controller> in{"in"};
    uint64_t issued[COMMANDS] = {};
    SC_HAS_PROCESS(Controller);
    Controller(sc_core::sc_module_name name, const Specification& specification,
               bool prefers_open_rows);

private:
    struct Proposal {
        Command command;
        unsigned bank;
        std::list<Request>::iterator request;
        sc_core::sc_time time;
    };
    tlm::tlm_sync_enum accept(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
    void schedule();
    std::optional<Proposal> best_proposal();
    void issue(const Proposal& proposal);
    void respond(Payload& payload, const tlm::tlm_phase& phase);

    const Specification& specification;
    std::unique_ptr<Checker> checker;
    std::unique_ptr<Policy> policy;
    std::vector<Bank> banks;
    uint64_t accepted = 0;
    sc_core::sc_event wake;
    tlm_utils::peq_with_cb_and_phase<Controller> responses{this, &Controller::respond};
};
