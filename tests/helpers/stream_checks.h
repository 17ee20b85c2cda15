// Writes random values to two equal streams, one by the library and one by the helpers. Their
// buffers must get the same calls, and they must end in the same state.
#pragma once
#include "checks.h"
#include "helpers/streams.h"
#include <climits>
#include <string>

namespace {

// Notes each call. After a while it fails, throws, or turns unit buffering on.
struct Witness : std::streambuf {
    enum Fault { NONE, FAILS, THROWS, UNBUFFERS, FAULTS };
    std::string calls;
    std::ostream* stream = nullptr;
    char area[5];
    std::size_t room = 0;
    unsigned patience = 0;
    Fault fault = NONE;

    int overflow(int character) override {
        calls.append(pbase(), pptr()).append("|").push_back(char(character));
        setp(area, area + room);
        if (patience-- != 0) return 0;
        if (fault == THROWS) throw 7;
        if (fault == UNBUFFERS) stream->setf(std::ios::unitbuf);
        return fault == FAILS ? EOF : 0;
    }
    int sync() override { return calls += "<sync>", 0; }
    std::string all() { return calls + std::string(pbase(), pptr()); }
};

struct BulkWitness : Witness {
    std::streamsize xsputn(const char* text, std::streamsize size) override {
        calls += "<" + std::to_string(size) + ">";
        return Witness::xsputn(text, size);
    }
};

struct Grouping : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
};

// Returns all that can be seen of the stream afterwards.
template <class Buffer> std::string write_at_random(std::uint64_t seed, bool by_helpers) {
    using namespace tweto;
    std::mt19937_64 bits(seed);
    Buffer buffer;
    std::ostream out(&buffer), tied(&buffer);
    buffer.stream = &out;
    buffer.room = bits() % 2 * sizeof buffer.area;
    buffer.patience = bits() % 60;
    buffer.fault = Witness::Fault(bits() % Witness::FAULTS);
    if (bits() % 3 == 0) out.exceptions(std::ios::badbit);
    for (int step = 0; step < 12; ++step) {
        const long edges[] = {0, -1, LONG_MIN, LONG_MAX, INT_MIN, 1000};
        const long number = bits() % 2 ? edges[bits() % 6] : long(bits()) >> bits() % 64;
        const char* text = "text \xff\0 and more";
        const std::streamsize size = bits() % 14;
        try {
            switch (bits() % 24) {
                // clang-format off
            case 0: out.width(bits() % 9); break;
            case 1: out.setf(bits() % 2 ? std::ios::hex : std::ios::oct, std::ios::basefield); break;
            case 2: out.flags(std::ios::fmtflags(bits() & bits() & bits() & 0x7fff)); break;
            case 3: out.tie(bits() % 2 ? &tied : nullptr); break;
            case 4: out.imbue(std::locale(out.getloc(), new Grouping)); break;
            case 5: out.clear(bits() % 2 ? std::ios::goodbit : std::ios::eofbit); break;
                // clang-format on
            default:
                switch (bits() % 5) {
                case 0:
                    (by_helpers ? write_text : real::write_text)(out, text, size);
                    break;
                case 1:
                    (by_helpers ? write_char : real::write_char)(out, char(number));
                    break;
                case 2:
                    (by_helpers ? write_number<int, real::write_int>
                                : real::write_int)(out, int(number));
                    break;
                case 3:
                    (by_helpers ? write_number<long, real::write_long> : real::write_long)(out,
                                                                                           number);
                    break;
                default:
                    (by_helpers ? write_number<unsigned long, real::write_unsigned>
                                : real::write_unsigned)(out, number);
                }
            }
        } catch (const std::ios::failure&) {
            buffer.calls += "<failure>";
        } catch (int) {
            buffer.calls += "<thrown>";
        }
        buffer.calls += std::to_string(out.rdstate()) + "/" + std::to_string(out.width());
    }
    return buffer.all();
}

void check_streams() {
    tweto::freeze_streams();
    tweto::freeze_output(true);
    for (int i = 0; i < 20000; ++i) {
        const std::uint64_t seed = random_bits();
        auto write = i % 2 ? write_at_random<Witness> : write_at_random<BulkWitness>;
        EXPECT(write(seed, true) == write(seed, false));
    }
}

} // namespace
