#include "link.h"
#include <cstring>
#include <fcntl.h>
#include <stdexcept>

namespace tweto::host {

Link::Link(int socket)
    : input(fdopen(socket, "r")), output(fdopen(fcntl(socket, F_DUPFD_CLOEXEC, 0), "w")) {
    if (!input || !output) throw std::runtime_error("TWETO_LINK is not an open socket");
    fcntl(socket, F_SETFD, FD_CLOEXEC);
}

std::string Link::word() {
    std::fflush(output);
    std::string text;
    for (int byte; (byte = std::getc(input)) != 0; text += char(byte))
        if (byte == EOF) throw std::runtime_error("the link to tweto is broken");
    return text;
}

Link::Bytes Link::bytes() {
    std::string digits = word();
    Bytes bytes;
    for (size_t at = 0; at < digits.size(); at += 2)
        bytes.push_back(std::stoul(digits.substr(at, 2), nullptr, 16));
    return bytes;
}

void Link::put(const char* text) { std::fwrite(text, 1, std::strlen(text) + 1, output); }

void Link::put(const Bytes& bytes) {
    std::string digits;
    for (unsigned char byte : bytes)
        for (unsigned digit : {byte / 16, byte % 16}) digits += "0123456789abcdef"[digit];
    put(digits);
}

} // namespace tweto::host
