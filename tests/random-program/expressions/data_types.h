// Makes SystemC's data types from words, and records them as words.
#pragma once

#define SC_INCLUDE_FX
#include "bench.h"

#include <cstring>
#include <type_traits>

using namespace sc_dt;

// A vector whose every word depends on `bits`.
template <class Vector> Vector wide_vector(Word bits) {
    Vector vector = 0;
    for (int i = 0; i < vector.size(); ++i)
        vector.set_word(i, static_cast<sc_digit>(bits >> (i * 29 % 33)));
    vector.clean_tail();
    return vector;
}

// A big integer with `bits` at both ends.
template <class Integer> Integer wide_integer(Word bits) {
    Integer integer = static_cast<uint64>(bits);
    integer <<= integer.length() - 64;
    integer ^= static_cast<uint64>(bits);
    return integer;
}

// `vector` with X or Z wherever its first word has a bit of `mask`.
template <class Vector> Vector with_unknowns(Vector vector, Word mask) {
    vector.set_cword(0, static_cast<sc_digit>(mask));
    vector.clean_tail();
    return vector;
}

struct DataTypes : Calculator {
    template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
    void record(T value) {
        result.add(value);
    }

    void record(double value) {
        Word bits;
        std::memcpy(&bits, &value, sizeof bits);
        result.add(bits);
    }

    void record(const sc_int_base& value) { result.add(value.value()); }
    void record(const sc_uint_base& value) { result.add(value.value()); }
    void record(const sc_signed& value) { record(value.to_string(SC_HEX)); }
    void record(const sc_unsigned& value) { record(value.to_string(SC_HEX)); }
    void record(const sc_fxnum& value) { record(value.to_string(SC_HEX)); }
    void record(const sc_fxval& value) { record(value.to_string(SC_HEX)); }
    void record(const std::string& text) { result.add_text(text.c_str()); }

    template <class X> void record(const sc_proxy<X>& proxy) {
        const X& vector = proxy.back_cast();
        for (int i = 0; i < vector.size(); ++i)
            result.add(Word{vector.get_cword(i)} << 32 | vector.get_word(i));
    }
};
