// How models warn, fail and end a simulation.
#pragma once
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <systemc>
#include <tlm>

namespace tweto {
inline namespace v1 {

// Set by `finish`. Shared libraries share it with the program.
[[gnu::visibility("default")]] inline std::optional<int> exit_status;

// Stops the simulation when the calling process next waits. The first status stands.
inline void finish(int status) {
    if (exit_status) return;
    exit_status = status;
    sc_core::sc_stop();
}

[[gnu::format(printf, 1, 2)]] inline std::string format(const char* pattern, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, pattern);
    std::vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return text;
}

// The module whose process is running, which is the initiator of any blocking transaction.
inline const char* running_module() {
    sc_core::sc_object* module = sc_core::sc_get_current_process_handle().get_parent_object();
    return module ? module->name() : "an unknown initiator";
}

// Such as "cpu read 4 bytes at 0x00001000 at 20 ns".
inline std::string describe_access(bool is_write, uint64_t address, unsigned length,
                                   sc_core::sc_time delay) {
    return format("%s %s %u byte%s at 0x%08llx at %s", running_module(),
                  is_write ? "wrote" : "read", length, length == 1 ? "" : "s",
                  static_cast<unsigned long long>(address),
                  (sc_core::sc_time_stamp() + delay).to_string().c_str());
}

// Ends the simulation, for an initiator that cannot go on after a failed transaction.
inline void report_failed_access(tlm::tlm_response_status status, bool is_write, uint64_t address,
                                 unsigned length, sc_core::sc_time delay) {
    bool is_unmapped = status == tlm::TLM_ADDRESS_ERROR_RESPONSE;
    std::string text = is_unmapped ? "unmapped access: " : "refused access: ";
    text += describe_access(is_write, address, length, delay);
    SC_REPORT_ERROR(running_module(), text.c_str());
}

// A module's warnings. Firmware that errs in a loop would otherwise flood the terminal.
class Warnings {
public:
    bool wanted() const { return count < LIMIT; }

    void add(const sc_core::sc_object& source, std::string text) {
        if (!wanted()) return;
        if (++count == LIMIT) text += " (further warnings like this are not shown)";
        SC_REPORT_WARNING(source.name(), text.c_str());
    }

private:
    static constexpr unsigned LIMIT = 10;
    unsigned count = 0;
};

} // namespace v1
} // namespace tweto
