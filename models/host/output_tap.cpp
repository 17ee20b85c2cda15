#include "output_tap.h"
#include <algorithm>
#include <cstdio>
#include <iostream>

namespace tweto::host {
namespace {

struct OutputTap : std::streambuf {
    std::FILE* const original = stdout;
    std::function<void(unsigned char)> listener;

    std::streamsize xsputn(const char* bytes, std::streamsize count) override {
        std::fwrite(bytes, 1, count, original);
        std::fflush(original);
        std::for_each(bytes, bytes + count, std::ref(listener));
        return count;
    }

    int overflow(int byte) override {
        char text = byte;
        if (byte != EOF) xsputn(&text, 1);
        return 0;
    }
};

} // namespace

void tap_standard_output(std::function<void(unsigned char)> listener) {
    // The streams use it until the program has exited.
    auto* tap = new OutputTap;
    tap->listener = std::move(listener);
    cookie_io_functions_t functions{};
    functions.write = [](void* cookie, const char* bytes, size_t count) -> ssize_t {
        return static_cast<OutputTap*>(cookie)->xsputn(bytes, count);
    };
    std::cout.flush();
    stdout = fopencookie(tap, "w", functions);
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::cout.rdbuf(tap);
}

} // namespace tweto::host
