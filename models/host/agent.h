// The simulation's side of gdb, the test and the traces. `tweto` makes all the decisions: the agent
// tells it what happens, and then follows its commands until it says `resume`. Meanwhile no process
// runs and no time passes.
#pragma once
#include "link.h"
#include <bitset>
#include <set>
#include <sysc/kernel/sc_spawn.h>
#include <tweto/console.h>
#include <tweto/core.h>

namespace tweto::host {

// What the plan asks for.
struct Wishes {
    bool is_quiet = false, has_gdb = false, reads_output = false, gives_input = false;
    // Any of "instructions", "bus" and "wires".
    std::set<std::string> traces;
    sc_core::sc_time from, until;
    // The components to trace. None means all.
    std::set<std::string> only;

    bool selects(const std::string& name) const {
        return only.empty() || only.count(name.substr(0, name.find('.')));
    }
};

class Agent final : public Monitor {
public:
    Link link;
    // Complete before the first component is made.
    Wishes wishes;
    // Set if `tweto` has ended the run.
    std::string stop_reason;

    explicit Agent(int socket) : link(socket) {}

    // Before the simulation starts. Returns false if it must not.
    bool start();
    // Now and then by the host's clock, between processes, if there is a debugger.
    void tick();
    // When nothing is left to simulate. Returns whether the debugger has changed that.
    bool revive();
    // `how` is "finished", "limit", "idle", "interrupted" or "error".
    void end(const char* how, sc_core::sc_time time, int status, const std::string& text,
             const std::string& culprit);

    void add(Core& core) override;
    void add(Console& console) override;
    void printed(const Console& console, unsigned char byte) override;
    void executing(const Core& core, uint64_t pc, uint32_t bits, unsigned length) override;
    void note(const Core& core, const std::string& text) override;
    void reached(Core& core, uint64_t pc) override;
    void accessing(Core& core, uint64_t address, unsigned length, unsigned kinds) override;
    void stepped(Core& core) override;

private:
    // A source is a console's number, or one more than the last for the rest of standard output.
    void report_output(size_t source, unsigned char byte);
    void stop(Core& core, const char* cause, uint64_t address = 0, unsigned kinds = 0);
    // Waits while gdb takes the core to be standing still. Returns false if it cannot wait.
    bool await_turn(const Core& core);

    void converse();
    void obey(const std::string& command);
    void answer_about(Core& core, const std::string& command);
    void arm(Core::Observation& observation);

    std::vector<Core*> cores;
    std::vector<Console*> consoles;
    // The bytes of output to which the test may have to react at once.
    std::bitset<256> triggers;
    sc_core::sc_event alarm, input_sent, turn_changed;
    size_t waiting_cores = 0;
    bool has_ended = false;
};

} // namespace tweto::host
