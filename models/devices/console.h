// The host's side of a serial port: standard input, and standard output or a file.
#pragma once
#include <cstdio>
#include <optional>
#include <string>
#include <termios.h>

namespace tweto::models {

class Console {
public:
    // An empty `path` means standard output.
    Console(const std::string& path, bool has_input);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    // If not, `errno` says why once the constructor has returned.
    bool can_write() const { return output; }
    // False once the input has ended.
    bool can_read() const { return has_input; }

    void write(unsigned char byte);
    // Waits for at most `milliseconds` of the host's time.
    std::optional<unsigned char> read(int milliseconds);

private:
    bool claim_terminal();

    const bool is_terminal;
    bool has_input;
    std::FILE* const output;
    std::optional<termios> saved_mode;
};

} // namespace tweto::models
