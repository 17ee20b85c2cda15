#include "console.h"
#include <cerrno>
#include <poll.h>
#include <unistd.h>

namespace tweto::models {

Console::Console(const std::string& path, bool has_input)
    : is_terminal(isatty(STDIN_FILENO)), has_input(has_input),
      output(path.empty() ? stdout : std::fopen(path.c_str(), "w")) {}

Console::~Console() {
    if (saved_mode) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_mode);
    if (output && output != stdout) std::fclose(output);
}

void Console::write(unsigned char byte) {
    std::fputc(byte, output);
    std::fflush(output);
}

// Keys go to the firmware as they are typed, and it does the echoing. Ctrl-C still interrupts.
bool Console::claim_terminal() {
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

std::optional<unsigned char> Console::read(int milliseconds) {
    if (!has_input) return std::nullopt;
    // `poll` ignores a negative descriptor, and only waits.
    pollfd input{is_terminal && !claim_terminal() ? -1 : STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, milliseconds) <= 0) return std::nullopt;
    unsigned char byte;
    ssize_t count = ::read(STDIN_FILENO, &byte, 1);
    if (count == 1) return byte;
    has_input =
        count < 0 ? errno == EINTR || errno == EAGAIN : saved_mode && !(input.revents & POLLHUP);
    return std::nullopt;
}

} // namespace tweto::models
