#include "bus_tap.h"

namespace tweto::host {
using namespace sc_core;

namespace {

Link::Bytes data_of(const tlm::tlm_generic_payload& payload) {
    return {payload.get_data_ptr(), payload.get_data_ptr() + payload.get_data_length()};
}

} // namespace

BusTap::BusTap(sc_module_name name, Agent& agent, std::string from, std::string to,
               bool is_at_initiator)
    : sc_module(name), agent(agent), from(from), to(to), is_at_initiator(is_at_initiator),
      is_selected(agent.wishes.selects(from) || agent.wishes.selects(to)) {
    in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

void BusTap::b_transport(Payload& payload, sc_time& delay) {
    begin(payload, delay);
    out->b_transport(payload, delay);
    end(payload);
}

tlm::tlm_sync_enum BusTap::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                           sc_time& delay) {
    if (phase == tlm::BEGIN_REQ) begin(payload, delay);
    tlm::tlm_sync_enum answer = out->nb_transport_fw(payload, phase, delay);
    if (answer == tlm::TLM_COMPLETED || (answer == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP))
        end(payload);
    return answer;
}

tlm::tlm_sync_enum BusTap::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                           sc_time& delay) {
    if (phase == tlm::BEGIN_RESP) end(payload);
    return in->nb_transport_bw(payload, phase, delay);
}

bool BusTap::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) {
    if (!hides_pointers()) return out->get_direct_mem_ptr(payload, dmi);
    dmi.set_start_address(payload.get_address());
    dmi.set_end_address(payload.get_address());
    return false;
}

void BusTap::begin(const Payload& payload, const sc_time& delay) {
    const sc_object* process = sc_get_current_process_handle().get_process_object();
    if (is_at_initiator)
        return open_records.push_front({this, this, &payload, process, sc_time_stamp() + delay,
                                        payload.get_command(), payload.get_address(),
                                        payload.get_data_length(),
                                        payload.is_write() ? data_of(payload) : Link::Bytes()});
    auto find = [](auto matches) {
        return std::find_if(open_records.begin(), open_records.end(), matches);
    };
    auto record = find([&](const Record& open) { return open.payload == &payload; });
    // A bus may pass on a payload of its own.
    if (record == open_records.end())
        record = find([&](const Record& open) { return open.process == process; });
    if (record != open_records.end()) record->last = this;
}

void BusTap::end(Payload& payload) {
    auto is_own = [&](const Record& open) {
        return open.first == this && open.payload == &payload;
    };
    auto record = std::find_if(open_records.begin(), open_records.end(), is_own);
    if (record != open_records.end()) {
        if (payload.is_read() && payload.is_response_ok()) record->data = data_of(payload);
        report(*record, payload.is_response_ok() ? "" : payload.get_response_string());
        open_records.erase(record);
    }
    if (payload.is_dmi_allowed() && hides_pointers()) payload.set_dmi_allowed(false);
}

void BusTap::report_unfinished() {
    for (; !open_records.empty(); open_records.pop_back())
        open_records.back().first->report(open_records.back(), "unfinished");
}

void BusTap::report(const Record& record, const std::string& error) const {
    static constexpr const char* COMMANDS[] = {"read", "write", "ignore"};
    if (!is_selected && !record.last->is_selected) return;
    if (record.time < agent.wishes.from || record.time >= agent.wishes.until) return;
    agent.link.send("access", record.time, from, record.last->to, COMMANDS[record.command],
                    record.address, record.length, record.data, error);
}

} // namespace tweto::host
