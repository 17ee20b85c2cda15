// Bodies for writing text and integers to a std::ostream, in its usual state.
//
// They make the same calls of the stream's buffer as libstdc++ does, with the same arguments. With
// those calls in view, a buffer that discards its text, as a muted log has, costs next to nothing.
// Padding, tied streams, unit buffering, other bases and other locales stay the library's.
#pragma once
#include "../frozen.h"
#include "../scheduler/output.h"
#include <cxxabi.h>
#include <exception>
#include <locale>
#include <ostream>

namespace tweto::real {
using std::ostream;
ostream& write_text(ostream&, const char*, std::streamsize) asm(
    "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l");
ostream& write_int(ostream&, int) asm("_ZNSolsEi");
ostream& write_long(ostream&, long) asm("_ZNSo9_M_insertIlEERSoT_");
ostream& write_unsigned(ostream&, unsigned long) asm("_ZNSo9_M_insertImEERSoT_");
ostream& write_char(ostream&, char) asm("_ZNSo3putEc");
std::streamsize
write_by_character(std::streambuf*, const char*,
                   std::streamsize) asm("_ZNSt15basic_streambufIcSt11char_traitsIcEE6xsputnEPKcl");
} // namespace tweto::real

namespace tweto {
namespace {

using Stream = std::ios;

// The "C" locale, and what formats numbers in it.
struct Streams {
    Address plain_numbers, plain_locale;
};
[[gnu::used]] Streams streams;

void freeze_streams() {
    const std::locale& plain = std::locale::classic();
    // With one libstdc++ in the program and another in the kernel, the facet can be missing.
    if (!std::has_facet<std::num_put<char>>(plain)) return;
    streams = {address_of(&std::use_facet<std::num_put<char>>(plain)), address_of(plain._M_impl)};
}

TWETO_INLINE bool is_global_locale_plain() {
    return address_of(std::locale()._M_impl) == streams.plain_locale;
}

// Puts the digits before `end`, and returns the first.
TWETO_INLINE char* write_decimal(char* end, std::uint64_t number) {
    do *--end = char('0' + number % 10);
    while (number /= 10);
    return end;
}

// In such a stream the library's sentry does nothing, on the way in or on the way out.
TWETO_INLINE bool is_plain(const Stream& stream) {
    return !TWETO_RARELY(stream._M_streambuf_state | stream._M_width | address_of(stream._M_tie) |
                         (stream._M_flags & Stream::unitbuf));
}

TWETO_INLINE bool has_plain_numbers(const Stream& stream) {
    constexpr auto others = Stream::hex | Stream::oct | Stream::showpos;
    return is_plain(stream) && !(stream._M_flags & others) &&
           address_of(stream._M_num_put) == streams.plain_numbers &&
           address_of(stream._M_ios_locale._M_impl) == streams.plain_locale;
}

// A buffer with no room of its own, and with the library's xsputn, gets each character by a call.
TWETO_INLINE bool deliver(std::streambuf* buffer, const char* text, std::streamsize size) {
    auto* const* vtable = *reinterpret_cast<void* const* const*>(buffer);
    const Address xsputn = address_of(vtable[(address_of(&std::streambuf::xsputn) - 1) / 8]);
    if (xsputn != address_of(&real::write_by_character))
        return is_stock(buffer) ? send_text(buffer, text, size)
                                : buffer->xsputn(text, size) == size;
    // With the class read once, LLVM can take the test of it out of the loop.
    using Overflow = int(std::streambuf*, int);
    auto* const* overflow = vtable + (address_of(&std::streambuf::overflow) - 1) / 8;
    for (std::streamsize done = 0; done < size; ++done) {
        if (TWETO_RARELY(buffer->_M_out_cur != buffer->_M_out_end))
            return real::write_by_character(buffer, text + done, size - done) == size - done;
        const unsigned char character = text[done];
        if (TWETO_RARELY(reinterpret_cast<Overflow*>(*overflow)(buffer, character) == EOF))
            return false;
    }
    return true;
}

// For the exception that has just left the buffer. The stream's mask decides whether it goes on.
[[gnu::cold, gnu::noinline]] void absorb_in(Stream& stream) {
    try {
        throw;
    } catch (abi::__forced_unwind&) {
        stream._M_streambuf_state |= Stream::badbit;
        throw;
    } catch (...) {
        stream._M_setstate(Stream::badbit);
    }
}

// The buffer may have turned unit buffering on.
TWETO_INLINE void finish(Stream& stream) {
    if (TWETO_RARELY(stream._M_flags & Stream::unitbuf) && std::uncaught_exceptions() == 0 &&
        stream._M_streambuf && stream._M_streambuf->pubsync() == -1)
        stream.setstate(Stream::badbit);
}

// The library raises the error for text inside its own handler, and that for others outside.
[[gnu::noinline]] void put_text(std::ostream& out, const char* text, std::streamsize size) {
    if (!is_plain(out) || TWETO_RARELY(size < 0)) return void(real::write_text(out, text, size));
    try {
        if (TWETO_RARELY(!deliver(out._M_streambuf, text, size))) out.setstate(Stream::badbit);
        out._M_width = 0;
    } catch (...) {
        absorb_in(out);
    }
    finish(out);
}

// Returns false if the number is left to the library.
[[gnu::noinline]] bool put_number(std::ostream& out, unsigned long magnitude, bool is_negative) {
    if (!has_plain_numbers(out)) return false;
    // The library asks for the fill character, which settles it.
    if (TWETO_RARELY(!out._M_fill_init)) out._M_fill = ' ', out._M_fill_init = true;
    char digits[24], *const end = std::end(digits), *first = write_decimal(end, magnitude);
    if (is_negative) *--first = '-';
    bool has_failed = false;
    try {
        has_failed = !deliver(out._M_streambuf, first, end - first);
    } catch (...) {
        absorb_in(out);
    }
    if (TWETO_RARELY(has_failed)) out.setstate(Stream::badbit);
    finish(out);
    return true;
}

[[gnu::noinline]] void put_char(std::ostream& out, char character) {
    if (!is_plain(out)) return void(real::write_char(out, character));
    bool has_failed = false;
    try {
        std::streambuf* buffer = out._M_streambuf;
        has_failed =
            is_stock(buffer) ? !send_character(buffer, character) : buffer->sputc(character) == EOF;
    } catch (...) {
        absorb_in(out);
    }
    if (TWETO_RARELY(has_failed)) out.setstate(Stream::badbit);
    finish(out);
}

// These are inlined, so that the next insertion of a chain knows its stream.

std::ostream& write_text(std::ostream& out, const char* text, std::streamsize size) {
    return put_text(out, text, size), out;
}

template <class Number, std::ostream& (*general)(std::ostream&, Number)>
std::ostream& write_number(std::ostream& out, Number number) {
    const unsigned long bits = number;
    if (TWETO_RARELY(!put_number(out, number < 0 ? -bits : bits, number < 0))) general(out, number);
    return out;
}

std::ostream& write_char(std::ostream& out, char character) {
    return put_char(out, character), out;
}

} // namespace
} // namespace tweto
