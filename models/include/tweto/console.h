// The host's side of a serial port: standard input, and standard output or a file. A platform's
// test reads the output, and can take the place of standard input.
#pragma once
#include "monitor.h"
#include <cerrno>
#include <cstdio>
#include <deque>
#include <optional>
#include <poll.h>
#include <string>
#include <systemc>
#include <termios.h>
#include <unistd.h>

namespace tweto {
inline namespace v1 {

class Console {
public:
    // `name` is that of the component. An empty `path` means standard output.
    Console(std::string name, const std::string& path, bool has_input)
        : script{std::move(name)}, is_terminal(isatty(STDIN_FILENO)), has_input(has_input),
          is_file(!path.empty()), output(is_file ? std::fopen(path.c_str(), "w") : stdout) {
        if (monitor && output) monitor->add(*this);
    }
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console() {
        if (saved_mode) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_mode);
        if (output && is_file) std::fclose(output);
    }

    // If not, `errno` says why once the constructor has returned.
    bool can_write() const { return output; }
    // False once the input has ended.
    bool can_read() const { return has_input || script.gives_input; }
    bool wants_standard_input() const { return has_input; }

    void write(unsigned char byte) {
        std::fputc(byte, output);
        std::fflush(output);
        if (script.reads_output) monitor->printed(*this, byte);
    }

    // Waits for at most `milliseconds` of the host's time.
    std::optional<unsigned char> read(int milliseconds) {
        if (!script.gives_input) return read_standard_input(milliseconds);
        if (script.input.empty()) return std::nullopt;
        unsigned char byte = script.input.front();
        script.input.pop_front();
        return byte;
    }

    // A thread with nothing to do but wait for input takes turns between `read(patience())` and
    // `await_input()`. With nothing else to simulate, the host then sleeps, and time passes at
    // about its real rate.
    static int patience() { return sc_core::sc_pending_activity() ? 0 : 1; }
    void await_input() {
        if (script.gives_input)
            sc_core::wait(*script.sent);
        else
            sc_core::wait(1, sc_core::SC_MS);
    }

    // The test's side. Only the monitor changes it.
    struct Script {
        std::string name;
        size_t number = 0;
        bool reads_output = false, gives_input = false;
        std::deque<unsigned char> input{};
        const sc_core::sc_event* sent = nullptr;
    } script;

private:
    std::optional<unsigned char> read_standard_input(int milliseconds) {
        if (!has_input) return std::nullopt;
        // `poll` ignores a negative descriptor, and only waits.
        pollfd input{is_terminal && !claim_terminal() ? -1 : STDIN_FILENO, POLLIN, 0};
        if (poll(&input, 1, milliseconds) <= 0) return std::nullopt;
        unsigned char byte;
        ssize_t count = ::read(STDIN_FILENO, &byte, 1);
        if (count == 1) return byte;
        has_input = count < 0 ? errno == EINTR || errno == EAGAIN
                              : saved_mode && !(input.revents & POLLHUP);
        return std::nullopt;
    }

    // Keys go to the firmware as they are typed, and it does the echoing. Ctrl-C still interrupts.
    bool claim_terminal() {
        pid_t foreground = tcgetpgrp(STDIN_FILENO);
        if (foreground != -1 && foreground != getpgrp()) return false;
        termios mode;
        if (!saved_mode && tcgetattr(STDIN_FILENO, &mode) == 0) {
            saved_mode = mode;
            mode.c_lflag &= ~(ICANON | ECHO);
            // Ctrl-C discards input that `poll` has already seen, so a read must not wait.
            mode.c_cc[VMIN] = 0;
            mode.c_cc[VTIME] = 0;
            tcsetattr(STDIN_FILENO, TCSANOW, &mode);
        }
        return true;
    }

    const bool is_terminal;
    bool has_input;
    const bool is_file;
    std::FILE* const output;
    std::optional<termios> saved_mode;
};

} // namespace v1
} // namespace tweto
