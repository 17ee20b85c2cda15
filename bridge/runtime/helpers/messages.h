// Bodies for what a model does to put a message together: making a string stream, and printing a
// time. The library looks up three facets by dynamic_cast each time that it sets up a stream, and
// makes a stream for each time that it prints. Any global locale but "C" stays the library's.
#pragma once
#include "streams.h"
#include <sstream>

namespace tweto::real {
void construct_output_text(void*) asm(
    "_ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev");
void construct_text(void*) asm("_ZNSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEEC1Ev");
} // namespace tweto::real

namespace tweto {
namespace {

// What the library puts into a new stream in the "C" locale.
struct NewStream {
    const std::ctype<char>* characters;
    const Stream::__num_put_type* writer;
    const Stream::__num_get_type* reader;
    char fill;
    bool has_fill;
};
[[gnu::used]] NewStream new_stream;

// After `freeze_streams`.
void freeze_new_stream() {
    if (!is_global_locale_plain()) return;
    const Stream made(nullptr);
    new_stream = {made._M_ctype, made._M_num_put, made._M_num_get, made._M_fill, made._M_fill_init};
}

void set_up_stream(Stream& stream, std::streambuf* buffer) {
    stream._M_init();
    if (TWETO_RARELY(!new_stream.characters ||
                     address_of(stream._M_ios_locale._M_impl) != streams.plain_locale))
        return stream.init(buffer);
    stream._M_streambuf = buffer;
    stream._M_streambuf_state = buffer ? Stream::goodbit : Stream::badbit;
    stream._M_exception = Stream::goodbit;
    stream._M_tie = nullptr;
    stream._M_ctype = new_stream.characters;
    stream._M_num_put = new_stream.writer;
    stream._M_num_get = new_stream.reader;
    stream._M_fill = new_stream.fill;
    stream._M_fill_init = new_stream.has_fill;
}

// The header's constructor, whose calls then come to `set_up_stream`.
template <class Text> [[gnu::flatten]] void construct_stream(void* place) { new (place) Text; }

// For a longer text than a string holds in itself, the library's stream takes from the heap.
std::string text_of_time(const sc_time_tuple& time) {
    static constexpr char PREFIXES[] = {'y', 'z', 'a', 'f', 'p', 'n', 'u', 'm'};
    char text[32], *const end = std::end(text), *first = end;
    *--first = 's';
    if (time.m_value != 0 && time.m_unit != SC_SEC)
        *--first = std::end(PREFIXES)[int{time.m_unit} - int{SC_SEC}];
    *--first = ' ';
    for (unsigned scale = time.m_value ? time.m_offset : 1; scale > 1; scale /= 10) *--first = '0';
    first = write_decimal(first, time.m_value);
    if (TWETO_RARELY(end - first > std::string::_S_local_capacity || !is_global_locale_plain()))
        return time.to_string();
    return std::string(first, end - first);
}

void print_time(const sc_time& time, std::ostream& out) { out << time.to_string(); }

} // namespace
} // namespace tweto
