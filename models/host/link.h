// The socket to the `tweto` that started the simulation. Like the plan, it carries words that each
// end with a zero byte. `platform/src/session/link.rs` is the other end, and lists the messages.
#pragma once
#include <cstdint>
#include <cstdio>
#include <string>
#include <systemc>
#include <vector>

namespace tweto::host {

class Link {
public:
    using Bytes = std::vector<unsigned char>;

    explicit Link(int socket);

    // Words wait in a buffer until the next read, or until the program exits.
    template <class... Words> void send(const Words&... words) { (put(words), ...); }

    std::string word();
    uint64_t number() { return std::stoull(word()); }
    Bytes bytes();

private:
    void put(const char* text);
    void put(const std::string& text) { put(text.c_str()); }
    void put(uint64_t number) { put(std::to_string(number)); }
    void put(const sc_core::sc_time& time) { put(uint64_t(time.value())); }
    void put(const Bytes& bytes);

    std::FILE *const input, *const output;
};

} // namespace tweto::host
