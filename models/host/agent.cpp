#include "agent.h"
#include "output_tap.h"
#include <tweto/report.h>

namespace tweto::host {
using namespace sc_core;

namespace {

bool can_wait() { return sc_get_current_process_handle().proc_kind() != SC_METHOD_PROC_; }

bool is_over() { return sc_get_status() & (SC_STOPPED | SC_END_OF_SIMULATION); }

} // namespace

void Agent::add(Core& core) {
    Core::Observation& observation = core.observation;
    observation.number = cores.size();
    cores.push_back(&core);
    observation.is_traced =
        wishes.traces.count("instructions") && wishes.selects(observation.module.name());
    observation.is_on = observation.is_traced || wishes.has_gdb;
    observation.from = wishes.from;
    observation.until = wishes.until;
}

void Agent::add(Console& console) {
    console.script.number = consoles.size();
    consoles.push_back(&console);
    console.script.reads_output = wishes.reads_output;
    console.script.gives_input = wishes.gives_input;
    console.script.sent = &input_sent;
}

bool Agent::start() {
    if (wishes.reads_output) {
        tap_standard_output([this](unsigned char byte) { report_output(consoles.size(), byte); });
        sc_spawn_options options;
        options.spawn_method();
        options.dont_initialize();
        options.set_sensitivity(&alarm);
        auto ring = [this] {
            link.send("alarm", sc_time_stamp());
            converse();
        };
        sc_spawn(ring, "tweto:alarm", &options);
    }
    link.send("start");
    converse();
    return !exit_status;
}

void Agent::tick() {
    link.send("tick");
    converse();
}

bool Agent::revive() {
    if (!wishes.has_gdb) return false;
    link.send("idle");
    converse();
    return !exit_status && sc_pending_activity();
}

void Agent::end(const char* how, sc_time time, int status, const std::string& text,
                const std::string& culprit) {
    has_ended = true;
    link.send("end", how, time, status, text, culprit);
    converse();
}

void Agent::printed(const Console& console, unsigned char byte) {
    report_output(console.script.number, byte);
}

void Agent::report_output(size_t source, unsigned char byte) {
    if (has_ended) return;
    bool awaits_answer = triggers[byte];
    link.send("printed", source, sc_time_stamp(), byte, awaits_answer);
    if (awaits_answer) converse();
}

void Agent::executing(const Core& core, uint64_t pc, uint32_t bits, unsigned length) {
    link.send("instruction", core.observation.number, core.local_time(), pc, bits, length);
}

void Agent::note(const Core& core, const std::string& text) {
    link.send("note", core.observation.number, core.local_time(), text);
}

void Agent::reached(Core& core, uint64_t pc) {
    const Core::Observation& observation = core.observation;
    auto stops = [&] { return observation.is_held || observation.breaks_at(pc); };
    if (await_turn(core) && stops()) stop(core, "breakpoint");
}

void Agent::accessing(Core& core, uint64_t address, unsigned length, unsigned kinds) {
    if (!await_turn(core)) return;
    if (const Core::Watchpoint* point = core.observation.watching(address, length, kinds))
        stop(core, "watchpoint", std::max(address, point->address), point->kinds);
}

void Agent::stepped(Core& core) { stop(core, "step"); }

void Agent::stop(Core& core, const char* cause, uint64_t address, unsigned kinds) {
    if (exit_status) return;
    link.send("stop", core.observation.number, cause, address, kinds);
    converse();
    await_turn(core);
}

bool Agent::await_turn(const Core& core) {
    // After gdb's `kill`, the core must not use up the rest of its quantum.
    auto must_wait = [&] { return core.observation.is_muted || !stop_reason.empty(); };
    if (must_wait() && !can_wait()) return false;
    ++waiting_cores;
    while (must_wait()) wait(turn_changed);
    --waiting_cores;
    return true;
}

void Agent::converse() {
    for (std::string command = link.word(); command != "resume"; command = link.word())
        obey(command);
}

void Agent::obey(const std::string& command) {
    if (command == "cores") {
        link.send(cores.size());
        for (const Core* core : cores) link.send(core->observation.module.name());
    } else if (command == "consoles") {
        link.send(consoles.size());
        for (const Console* console : consoles)
            link.send(console->script.name, console->wants_standard_input());
    } else if (command == "triggers") {
        triggers.reset();
        for (unsigned char byte : link.bytes()) triggers[byte] = true;
    } else if (command == "type") {
        std::deque<unsigned char>& input = consoles.at(link.number())->script.input;
        for (unsigned char byte : link.bytes()) input.push_back(byte);
        if (!is_over()) input_sent.notify(SC_ZERO_TIME);
    } else if (command == "alarm") {
        // Zero only cancels.
        sc_time due = sc_time::from_value(link.number());
        alarm.cancel();
        if (due > sc_time_stamp() && !is_over()) alarm.notify(due - sc_time_stamp());
    } else if (command == "finish") {
        int status = link.number();
        std::string reason = link.word();
        if (exit_status || is_over()) return;
        stop_reason = reason;
        if (sc_is_running())
            finish(status);
        else
            exit_status = status;
    } else {
        answer_about(*cores.at(link.number()), command);
    }
}

void Agent::answer_about(Core& core, const std::string& command) {
    if (command == "layout") {
        Core::Layout layout = core.register_layout();
        link.send(layout.architecture, layout.bits, layout.features.size());
        for (const Core::Feature& feature : layout.features) {
            link.send(feature.name, feature.registers.size());
            for (const std::string& name : feature.registers) link.send(name);
        }
    } else if (command == "registers") {
        uint64_t count = link.number();
        link.send(count);
        for (unsigned number = 0; number < count; ++number) link.send(core.read_register(number));
    } else if (command == "set") {
        unsigned number = link.number();
        link.send(core.write_register(number, link.number()));
    } else if (command == "time") {
        link.send(core.local_time());
    } else if (command == "fault") {
        std::optional<Core::Fault> fault = core.open_fault();
        link.send(fault.has_value());
        if (!fault) return;
        link.send(fault->cause, fault->registers.size());
        for (uint64_t value : fault->registers) link.send(value);
    } else if (command == "read") {
        uint64_t address = link.number();
        Link::Bytes data(link.number());
        data.resize(
            core.access_for_debugger(tlm::TLM_READ_COMMAND, address, data.data(), data.size()));
        link.send(data);
    } else if (command == "write") {
        uint64_t address = link.number();
        Link::Bytes data = link.bytes();
        link.send(
            core.access_for_debugger(tlm::TLM_WRITE_COMMAND, address, data.data(), data.size()));
    } else if (command == "arm") {
        arm(core.observation);
    } else {
        throw std::runtime_error("tweto sent an unknown command, " + command);
    }
}

void Agent::arm(Core::Observation& observation) {
    observation.is_stepping = link.number();
    observation.is_held = link.number();
    observation.is_muted = link.number();
    observation.breakpoints.resize(link.number());
    for (uint64_t& address : observation.breakpoints) address = link.number();
    observation.watchpoints.resize(link.number());
    // The braces fix the order of the calls.
    for (Core::Watchpoint& point : observation.watchpoints)
        point = {link.number(), link.number(), unsigned(link.number())};
    if (waiting_cores > 0 && !observation.is_muted && !is_over()) turn_changed.notify(SC_ZERO_TIME);
}

} // namespace tweto::host
