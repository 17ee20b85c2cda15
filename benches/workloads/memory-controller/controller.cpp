#include "controller.h"
#include <algorithm>
#include <tuple>
using namespace sc_core;

namespace {

struct OldestFirst : Policy {
    std::list<Request>::iterator choose(Bank& bank) const override { return bank.queue.begin(); }
};

struct OpenRowFirst : Policy {
    std::list<Request>::iterator choose(Bank& bank) const override {
        auto is_open = [&](const Request& request) { return request.row == bank.open_row; };
        auto found = std::find_if(bank.queue.begin(), bank.queue.end(), is_open);
        return found == bank.queue.end() ? bank.queue.begin() : found;
    }
};

} // namespace

Controller::Controller(sc_module_name name, const Specification& specification,
                       bool prefers_open_rows)
    : sc_module(name), specification(specification),
      checker(std::make_unique<RuleChecker>(specification)), banks(specification.geometry.banks()) {
    if (prefers_open_rows)
        policy = std::make_unique<OpenRowFirst>();
    else
        policy = std::make_unique<OldestFirst>();
    in.register_nb_transport_fw(this, &Controller::accept);
    SC_METHOD(schedule);
    sensitive << wake;
    dont_initialize();
}

tlm::tlm_sync_enum Controller::accept(Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    const Geometry& geometry = specification.geometry;
    uint64_t page = payload.get_address() / payload.get_data_length() / geometry.columns;
    unsigned row = page / geometry.banks() % geometry.rows;
    banks[page % geometry.banks()].queue.push_back({&payload, row, accepted++});
    wake.notify(delay);
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
}

void Controller::schedule() {
    std::optional<Proposal> best = best_proposal();
    if (best && best->time == sc_time_stamp()) {
        issue(*best);
        best = best_proposal();
    }
    if (best) wake.notify(best->time - sc_time_stamp());
}

std::optional<Controller::Proposal> Controller::best_proposal() {
    std::optional<Proposal> best;
    for (unsigned index = 0; index < banks.size(); ++index) {
        Bank& bank = banks[index];
        if (bank.queue.empty()) continue;
        auto request = policy->choose(bank);
        Command command = bank.open_row ? PRECHARGE : ACTIVATE;
        if (bank.open_row == request->row) command = request->payload->is_read() ? READ : WRITE;
        sc_time time = checker->earliest(command, index);
        if (!best || std::tie(time, request->number) < std::tie(best->time, best->request->number))
            best = {command, index, request, time};
    }
    return best;
}

void Controller::issue(const Proposal& proposal) {
    Bank& bank = banks[proposal.bank];
    checker->note(proposal.command, proposal.bank);
    ++issued[proposal.command];
    if (proposal.command == ACTIVATE) {
        bank.open_row = proposal.request->row;
    } else if (proposal.command == PRECHARGE) {
        bank.open_row.reset();
    } else {
        bool is_read = proposal.command == READ;
        responses.notify(*proposal.request->payload, tlm::BEGIN_RESP,
                         is_read ? specification.read_latency : specification.write_latency);
        bank.queue.erase(proposal.request);
    }
}

void Controller::respond(Payload& payload, const tlm::tlm_phase& phase) {
    tlm::tlm_phase next = phase;
    sc_time delay;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    in->nb_transport_bw(payload, next, delay);
}
