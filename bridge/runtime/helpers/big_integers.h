// Bodies for moving up to 64 bits into and out of an sc_biguint of SystemC 2.3, which the library
// does a bit at a time or through a temporary on the heap. SystemC 3 has these in its headers.
//
// A number is a sign and a row of 30-bit digits. A negative sign, which an unsigned number has only
// in passing, a range that runs backwards and a wider one all stay the library's.
#pragma once
#include "concatenations.h"

namespace tweto {
namespace {

#if SC_VERSION_MAJOR == 2 && !defined(SC_MAX_NBITS)

using sc_dt::sc_unsigned;
using BigRange = sc_dt::sc_unsigned_subref_r;
constexpr unsigned DIGIT = BITS_PER_DIGIT;

TWETO_INLINE Word read_bits(const sc_unsigned& number, unsigned first, unsigned width) {
    const sc_dt::sc_digit* digit = number.digit + first / DIGIT;
    Word bits = (*digit & low_bits(DIGIT)) >> first % DIGIT;
    for (unsigned done = DIGIT - first % DIGIT; done < width; done += DIGIT)
        bits |= (*++digit & low_bits(DIGIT)) << done;
    return bits & low_bits(width);
}

TWETO_INLINE void write_bits(sc_unsigned& number, unsigned first, unsigned width, Word bits) {
    sc_dt::sc_digit* digit = number.digit + first / DIGIT;
    Word field = low_bits(width);
    for (unsigned shift = first % DIGIT; field != 0; shift = 0, ++digit) {
        *digit = (*digit ^ ((*digit ^ (bits << shift)) & (field << shift))) & low_bits(DIGIT);
        bits >>= DIGIT - shift;
        field >>= DIGIT - shift;
    }
}

TWETO_INLINE bool is_short(const BigRange& range) {
    return !TWETO_RARELY(range.m_right < 0 || range.m_left < range.m_right ||
                         range.m_left - range.m_right >= 64 ||
                         range.m_left >= range.m_obj_p->length() || range.m_obj_p->sgn == SC_NEG);
}

template <class Result, Result (BigRange::*real)() const>
Result read_big_range(const BigRange& range) {
    if (!is_short(range)) return (range.*real)();
    if (range.m_obj_p->sgn == SC_ZERO) return 0;
    return read_bits(*range.m_obj_p, range.m_right, range.m_left - range.m_right + 1);
}

template <class Value>
const sc_dt::sc_unsigned_subref& write_big_range(sc_dt::sc_unsigned_subref& range, Value value) {
    if (!is_short(range)) return range = value;
    sc_unsigned& number = *range.m_obj_p;
    const unsigned width = range.m_left - range.m_right + 1;
    write_bits(number, range.m_right, width, value);
    bool is_zero = (value & low_bits(width)) == 0;
    for (int index = 0; is_zero && index < number.ndigits; ++index)
        is_zero = number.digit[index] == 0;
    number.sgn = is_zero ? SC_ZERO : SC_POS;
    return range;
}

TWETO_INLINE bool has_plain_bits(const sc_unsigned& number) {
    return !TWETO_RARELY(number.sgn == SC_NEG || number.length() < 1);
}

template <class Whole> Whole& narrow(Whole& whole, const sc_unsigned& number) {
    if (!has_plain_bits(number)) return whole = number;
    whole.m_val = read_bits(number, 0, std::min(whole.m_len, number.length()));
    whole.extend_sign();
    return whole;
}

template <class Range> Range& narrow_to_range(Range& range, const sc_unsigned& number) {
    if (!has_plain_bits(number)) return range = number;
    return write_range(range, read_bits(number, 0, std::min(range.length(), number.length())));
}

// Adds an integer, or a range of one, to the digits of a concatenation. Those above it come later.
template <class Part> bool add_part(const Part& part, sc_dt::sc_digit* digits, int first) {
    const unsigned shift = first % DIGIT, width = part.length();
    const Word bits = value_of_part(part);
    sc_dt::sc_digit* digit = digits + first / DIGIT;
    *digit = ((*digit & ((1u << shift) - 1)) | bits << shift) & low_bits(DIGIT);
    for (unsigned done = DIGIT - shift; done < width; done += DIGIT)
        *++digit = bits >> done & low_bits(DIGIT);
    return bits != 0;
}

#define TWETO_READ(member, mangled, Result)                                                        \
    TWETO_METHOD("K", "20sc_unsigned_subref_r", mangled, read_big_range<Result, &BigRange::member>)
#define TWETO_WRITE(mangled, Value)                                                                \
    TWETO_METHOD("", "18sc_unsigned_subref", "aSE" mangled, write_big_range<Value>)
#define TWETO_NARROW(name, body) TWETO_METHOD("", name, "aSERKNS_11sc_unsignedE", body)

Helper big_integer_helper(std::size_t index) {
    const Helper helpers[] = {
        TWETO_READ(to_int, "6to_intEv", int),
        TWETO_READ(to_uint, "7to_uintEv", unsigned),
        TWETO_READ(to_long, "7to_longEv", long),
        TWETO_READ(to_ulong, "8to_ulongEv", unsigned long),
        TWETO_READ(to_int64, "8to_int64Ev", sc_dt::int64),
        TWETO_READ(to_uint64, "9to_uint64Ev", Word),
        TWETO_WRITE("l", long),
        TWETO_WRITE("m", unsigned long),
        TWETO_WRITE("x", sc_dt::int64),
        TWETO_WRITE("y", Word),
        TWETO_NARROW("12sc_uint_base", narrow<sc_dt::sc_uint_base>),
        TWETO_NARROW("11sc_int_base", narrow<sc_dt::sc_int_base>),
        TWETO_NARROW("14sc_uint_subref", narrow_to_range<sc_dt::sc_uint_subref>),
        TWETO_NARROW("13sc_int_subref", narrow_to_range<sc_dt::sc_int_subref>),
        TWETO_METHOD("K", "12sc_uint_base", "15concat_get_dataEPji", add_part<sc_dt::sc_uint_base>),
        TWETO_METHOD("K", "16sc_uint_subref_r", "15concat_get_dataEPji",
                     add_part<sc_dt::sc_uint_subref_r>),
        TWETO_METHOD("K", "11sc_int_base", "15concat_get_dataEPji", add_part<sc_dt::sc_int_base>),
        TWETO_METHOD("K", "15sc_int_subref_r", "15concat_get_dataEPji",
                     add_part<sc_dt::sc_int_subref_r>),
    };
    return listed(helpers, index);
}

#else

Helper big_integer_helper(std::size_t) { return {}; }

#endif

} // namespace
} // namespace tweto
