// Bodies for what sc_int and sc_uint leave to the library: writing a range, and the reductions.
// A range was checked when it was made.
#pragma once
#include "../frozen.h"
#include "symbols.h"

namespace tweto {
namespace {

using Word = sc_dt::uint64;

// For a width from 1 to 64.
TWETO_INLINE Word low_bits(int width) { return ~Word{0} >> (64 - width); }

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

// `name` is the class as a mangled name spells it.
#define TWETO_METHOD(qualifier, name, member, ...)                                                 \
    Helper {                                                                                       \
        TWETO_SYMBOL("_ZN" qualifier "5sc_dt" name member), address_of(&__VA_ARGS__),              \
            Role::Equivalent                                                                       \
    }
#define TWETO_WHOLE(name, Whole)                                                                   \
    TWETO_METHOD("K", name, "9or_reduceEv", has_a_one<sc_dt::Whole>),                              \
        TWETO_METHOD("K", name, "10xor_reduceEv", has_odd_parity<sc_dt::Whole>)

Helper integer_helper(std::size_t index) {
    using sc_dt::sc_int_subref, sc_dt::sc_uint_subref;
    const Helper helpers[] = {
        TWETO_WHOLE("12sc_uint_base", sc_uint_base),
        TWETO_WHOLE("11sc_int_base", sc_int_base),
        TWETO_METHOD("K", "12sc_uint_base", "10and_reduceEv", is_all_ones),
        TWETO_METHOD("K", "11sc_int_base", "10and_reduceEv", is_minus_one),
        TWETO_METHOD("", "14sc_uint_subref", "aSEy", write_range<sc_uint_subref>),
        TWETO_METHOD("", "13sc_int_subref", "aSEx", write_range<sc_int_subref>),
    };
    return listed(helpers, index);
}

} // namespace
} // namespace tweto
