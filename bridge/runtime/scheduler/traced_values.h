// The values of a VCD file: where each lies, and how the common kinds are written.
//
// The kernel's own copy of the value that it last wrote stays the truth. A *cell* only says which
// bytes to compare with that copy. While they are equal, the kernel would find no change.
#pragma once
#include "../frozen.h"
#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <typeinfo>

namespace tweto::real {

// What the kernel keeps for each value. Its class is in no header. A reference to the value
// follows, and then the copy.
struct Traced {
    virtual void write(std::FILE*) = 0;
    virtual void set_width() = 0;
    virtual bool changed() = 0;

    std::string name, code;
    int kind, width;
};

} // namespace tweto::real

namespace tweto {
namespace {

using real::Traced;

enum class Form : std::uint8_t {
    Unsigned,
    Signed,
    Logic,
    Uint,
    Int,
    Bits,
    Logics,
    Event,
    Opaque, // The library compares it at every step.
    Unknown // The library might call the model, or report an error.
};

struct Class {
    Form form = Form::Unknown;
    std::uint8_t size = 0; // Of a plain number.
    std::uint8_t gap = 0;  // Before the reference.
};

Class class_of(const Traced& traced) {
    struct Known {
        const char* name;
        Class is;
    };
    static constexpr Known CLASSES[] = {
        {"14vcd_bool_traceE", {Form::Unsigned, 1}},
        {"18vcd_sc_logic_traceE", {Form::Logic}},
        {"22vcd_sc_uint_base_traceE", {Form::Uint}},
        {"21vcd_sc_int_base_traceE", {Form::Int}},
        {"11vcd_T_traceIN5sc_dt10sc_bv_baseEEE", {Form::Bits}},
        {"11vcd_T_traceIN5sc_dt10sc_lv_baseEEE", {Form::Logics}},
        {"18vcd_sc_event_traceE", {Form::Event, 8}},
        // Up to SystemC 3.0.0.
        {"23vcd_unsigned_char_traceE", {Form::Unsigned, 1}},
        {"24vcd_unsigned_short_traceE", {Form::Unsigned, 2}},
        {"22vcd_unsigned_int_traceE", {Form::Unsigned, 4}},
        {"23vcd_unsigned_long_traceE", {Form::Unsigned, 8}},
        {"16vcd_uint64_traceE", {Form::Unsigned, 8}},
        {"21vcd_signed_char_traceE", {Form::Signed, 1}},
        {"22vcd_signed_short_traceE", {Form::Signed, 2}},
        {"20vcd_signed_int_traceE", {Form::Signed, 4}},
        {"21vcd_signed_long_traceE", {Form::Signed, 8}},
        {"15vcd_int64_traceE", {Form::Signed, 8}},
        // From 3.0.1.
        {"17vcd_builtin_traceIhLb0EEE", {Form::Unsigned, 1, 8}},
        {"17vcd_builtin_traceItLb0EEE", {Form::Unsigned, 2, 8}},
        {"17vcd_builtin_traceIjLb0EEE", {Form::Unsigned, 4, 8}},
        {"17vcd_builtin_traceImLb0EEE", {Form::Unsigned, 8, 8}},
        {"17vcd_builtin_traceIyLb0EEE", {Form::Unsigned, 8, 8}},
        {"17vcd_builtin_traceIcLb1EEE", {Form::Signed, 1, 8}},
        {"17vcd_builtin_traceIsLb1EEE", {Form::Signed, 2, 8}},
        {"17vcd_builtin_traceIiLb1EEE", {Form::Signed, 4, 8}},
        {"17vcd_builtin_traceIlLb1EEE", {Form::Signed, 8, 8}},
        {"17vcd_builtin_traceIxLb1EEE", {Form::Signed, 8, 8}},
        // A NaN differs from itself, so equal bytes say nothing of a float.
        {"15vcd_float_traceE", {Form::Opaque}},
        {"16vcd_double_traceE", {Form::Opaque}},
        {"16vcd_sc_bit_traceE", {Form::Opaque}},
        {"17vcd_sc_time_traceE", {Form::Opaque}},
        {"14vcd_enum_traceE", {Form::Opaque}},
        {"19vcd_sc_signed_traceE", {Form::Opaque}},
        {"21vcd_sc_unsigned_traceE", {Form::Opaque}},
    };
    constexpr std::string_view SCOPE = "N7sc_core";
    const std::string_view name = typeid(traced).name();
    for (const Known& known : CLASSES)
        if (name.substr(0, SCOPE.size()) == SCOPE && name.substr(SCOPE.size()) == known.name)
            return known.is;
    return {};
}

template <class T> struct Pair {
    const T* live;
    T written;
};

template <class T> Pair<T>& pair_of(Traced& traced, Class is) {
    return *reinterpret_cast<Pair<T>*>(address_of(&traced + 1) + is.gap);
}

// The bytes of a value that lie in one aligned word, and so in one page.
struct Cell {
    Address live, written;
    std::uint64_t mask;
    Traced* traced;
    Class is;

    TWETO_INLINE bool may_differ() const {
        std::uint64_t one, other;
        std::memcpy(&one, reinterpret_cast<const void*>(live), sizeof one);
        std::memcpy(&other, reinterpret_cast<const void*>(written), sizeof other);
        return (one ^ other) & mask;
    }
};

// Calls `add` with each cell of the value. Returns false for an unknown class.
template <class Add> bool list_cells(Traced& traced, Add add) {
    const Class is = class_of(traced);
    auto cover = [&](const void* live, const void* written, std::size_t size) {
        const Address start = address_of(live), end = start + size;
        for (Address word = start / 8 * 8; word < end; word += 8) {
            std::uint64_t mask = ~std::uint64_t{0} << 8 * (std::max(word, start) - word);
            mask &= ~std::uint64_t{0} >> 8 * (word + 8 - std::min(word + 8, end));
            add(Cell{word, address_of(written) + (word - start), mask, &traced, is});
        }
    };
    auto cover_value = [&](auto& pair) {
        cover(&pair.live->m_val, &pair.written.m_val, sizeof pair.written.m_val);
    };
    auto cover_digits = [&](auto& pair, std::size_t rows) {
        const std::size_t size = rows * pair.written.m_size * sizeof(sc_dt::sc_digit);
        cover(pair.live->m_data, pair.written.m_data, size);
    };
    static constexpr std::uint64_t UNEQUAL[] = {0, 1};
    switch (is.form) {
    case Form::Unsigned:
    case Form::Signed:
    case Form::Event:
        cover(pair_of<char>(traced, is).live, &pair_of<char>(traced, is).written, is.size);
        return true;
    case Form::Logic:
        return cover_value(pair_of<sc_dt::sc_logic>(traced, is)), true;
    case Form::Uint:
        return cover_value(pair_of<sc_dt::sc_uint_base>(traced, is)), true;
    case Form::Int:
        return cover_value(pair_of<sc_dt::sc_int_base>(traced, is)), true;
    case Form::Bits:
        return cover_digits(pair_of<sc_dt::sc_bv_base>(traced, is), 1), true;
    case Form::Logics:
        return cover_digits(pair_of<sc_dt::sc_lv_base>(traced, is), 2), true;
    case Form::Opaque:
        return cover(&UNEQUAL[0], &UNEQUAL[1], 8), true;
    default:
        return false;
    }
}

// Gathers text, so that a step costs one call of stdio.
class TraceText {
    std::FILE* file;
    char buffer[1024], *end = buffer;

public:
    explicit TraceText(std::FILE* to) : file(to) {}

    std::FILE* flush() {
        std::fwrite(buffer, 1, std::exchange(end, buffer) - buffer, file);
        return file;
    }

    // Room for a short piece, which the caller fills.
    TWETO_INLINE char* take(std::size_t size) {
        if (TWETO_RARELY(size > std::size_t(std::end(buffer) - end))) flush();
        return std::exchange(end, end + size);
    }

    TWETO_INLINE void put(char character) { *take(1) = character; }

    TWETO_INLINE void put_bits(std::uint64_t bits, int count) {
        for (char* place = take(count); count != 0; bits >>= 1) place[--count] = '0' + bits % 2;
    }

    // A vector has no leading zeros. `words` has the lowest first.
    template <class Word> void put_value(const Traced& traced, const Word* words, int count) {
        if (traced.width != 1) put('b');
        while (count > 1 && words[count - 1] == 0) --count;
        const std::uint64_t highest = words[--count];
        put_bits(highest, 64 - __builtin_clzll(highest | 1));
        while (count != 0) put_bits(words[--count], 8 * sizeof(Word));
        if (traced.width != 1) put(' ');
        for (char letter : traced.code) put(letter);
    }
};

// Writes a value that has changed, and brings the kernel's copy up to date. Returns false, having
// done nothing, for any but zeros and ones that fit the declared width.
bool write_plainly(TraceText& text, Traced& traced, Class is) {
    const int width = traced.width;
    auto write_number = [&](std::uint64_t bits, int room) {
        if (room < 64 && bits >> room != 0) return false;
        return text.put_value(traced, &bits, 1), true;
    };
    auto write_member = [&](auto& pair, std::uint64_t mask) {
        if (!write_number(pair.live->m_val & mask, width)) return false;
        return pair.written.m_val = pair.live->m_val, true;
    };
    auto write_digits = [&](auto& pair, int rows) {
        const sc_dt::sc_digit* digits = pair.live->m_data;
        const int count = pair.written.m_size, top = (width - 1) % 32;
        auto is_set = [](sc_dt::sc_digit digit) { return digit != 0; };
        if (digits[count - 1] >> top > 1 ||
            std::any_of(digits + count, digits + rows * count, is_set))
            return false;
        text.put_value(traced, digits, count);
        return std::copy_n(digits, rows * count, pair.written.m_data), true;
    };
    if (width < 1) return false;
    switch (is.form) {
    case Form::Unsigned:
    case Form::Signed: {
        Pair<char>& pair = pair_of<char>(traced, is);
        std::uint64_t bits = 0;
        std::memcpy(&bits, pair.live, is.size);
        const bool loses_sign = is.form == Form::Signed && width != 8 * is.size;
        if (width > 8 * is.size || !write_number(bits, width - loses_sign)) return false;
        return std::memcpy(&pair.written, &bits, is.size), true;
    }
    case Form::Logic:
        return write_member(pair_of<sc_dt::sc_logic>(traced, is), ~std::uint64_t{0});
    case Form::Uint:
        return write_member(pair_of<sc_dt::sc_uint_base>(traced, is), ~std::uint64_t{0});
    case Form::Int:
        return write_member(pair_of<sc_dt::sc_int_base>(traced, is),
                            ~std::uint64_t{0} >> (64 - width));
    case Form::Bits:
        return write_digits(pair_of<sc_dt::sc_bv_base>(traced, is), 1);
    case Form::Logics:
        return write_digits(pair_of<sc_dt::sc_lv_base>(traced, is), 2);
    default:
        return false;
    }
}

} // namespace
} // namespace tweto
