// Bodies for what sc_int and sc_uint leave to the library: writing a range, the reductions, and
// their parts in a concatenation. A range was checked when it was made.
#pragma once
#include "../frozen.h"
#include "symbols.h"

namespace tweto {
namespace {

using Word = sc_dt::uint64;

// For a width from 1 to 64.
TWETO_INLINE Word low_bits(int width) { return ~Word{0} >> (64 - width); }

TWETO_INLINE Word from_bit(Word value, int first) { return first < 64 ? value >> first : 0; }

template <class Range> Range& write_range(Range& range, Word value) {
    auto& whole = *range.m_obj_p;
    const Word field = low_bits(range.m_left - range.m_right + 1) << range.m_right;
    whole.m_val ^= (whole.m_val ^ (value << range.m_right)) & field;
    whole.extend_sign();
    return range;
}

// The shift drops the copies of a sign.
template <class Whole> bool has_odd_parity(const Whole& whole) {
    return __builtin_parityll(Word(whole.m_val) << whole.m_ulen);
}

template <class Whole> bool has_a_one(const Whole& whole) { return whole.m_val != 0; }
bool is_all_ones(const sc_dt::sc_uint_base& whole) { return whole.m_val == low_bits(whole.m_len); }
bool is_minus_one(const sc_dt::sc_int_base& whole) { return whole.m_val == -1; }

// The headers define these two, but a vtable leads to the library's copies.
template <class Part> int length_of_part(const Part& part, bool* has_unknowns) {
    [[clang::always_inline]] return part.Part::concat_length(has_unknowns);
}

template <class Part> Word value_of_part(const Part& part) {
    [[clang::always_inline]] return part.Part::concat_get_uint64();
}

template <class Whole> void set_whole_part(Whole& whole, Word source, int first) {
    whole.m_val = from_bit(source, first);
    whole.extend_sign();
}

template <class Range> void set_range_part(Range& range, Word source, int first) {
    write_range(range, from_bit(source, first));
}

// `name` is the class as a mangled name spells it.
#define TWETO_METHOD(qualifier, name, member, ...)                                                 \
    Helper {                                                                                       \
        TWETO_SYMBOL("_ZN" qualifier "5sc_dt" name member), address_of(&__VA_ARGS__),              \
            Role::Equivalent                                                                       \
    }
#define TWETO_PART(name, Part)                                                                     \
    TWETO_METHOD("K", name, "13concat_lengthEPb", length_of_part<sc_dt::Part>),                    \
        TWETO_METHOD("K", name, "17concat_get_uint64Ev", value_of_part<sc_dt::Part>)
#define TWETO_WHOLE(name, Whole)                                                                   \
    TWETO_PART(name, Whole), TWETO_METHOD("K", name, "9or_reduceEv", has_a_one<sc_dt::Whole>),     \
        TWETO_METHOD("K", name, "10xor_reduceEv", has_odd_parity<sc_dt::Whole>),                   \
        TWETO_METHOD("", name, "10concat_setEyi", set_whole_part<sc_dt::Whole>)

Helper integer_helper(std::size_t index) {
    using sc_dt::sc_int_subref, sc_dt::sc_uint_subref;
    const Helper helpers[] = {
        TWETO_WHOLE("12sc_uint_base", sc_uint_base),
        TWETO_WHOLE("11sc_int_base", sc_int_base),
        TWETO_METHOD("K", "12sc_uint_base", "10and_reduceEv", is_all_ones),
        TWETO_METHOD("K", "11sc_int_base", "10and_reduceEv", is_minus_one),
        TWETO_PART("16sc_uint_subref_r", sc_uint_subref_r),
        TWETO_PART("15sc_int_subref_r", sc_int_subref_r),
        TWETO_PART("16sc_uint_bitref_r", sc_uint_bitref_r),
        TWETO_PART("15sc_int_bitref_r", sc_int_bitref_r),
        TWETO_METHOD("", "14sc_uint_subref", "aSEy", write_range<sc_uint_subref>),
        TWETO_METHOD("", "13sc_int_subref", "aSEx", write_range<sc_int_subref>),
        TWETO_METHOD("", "14sc_uint_subref", "10concat_setEyi", set_range_part<sc_uint_subref>),
        TWETO_METHOD("", "13sc_int_subref", "10concat_setEyi", set_range_part<sc_int_subref>),
    };
    return listed(helpers, index);
}

} // namespace
} // namespace tweto
