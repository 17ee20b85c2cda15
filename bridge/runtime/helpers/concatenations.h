// Bodies for what each part of an integer's concatenation does for the whole, and for the whole
// where it is a part of another.
#pragma once
#include "integers.h"

namespace tweto {
namespace {

// The headers define these, but a vtable leads to the library's copies.
template <class Part> int length_of_part(const Part& part, bool* has_unknowns) {
    [[clang::always_inline]] return part.Part::concat_length(has_unknowns);
}

template <class Part> Word value_of_part(const Part& part) {
    [[clang::always_inline]] return part.Part::concat_get_uint64();
}

template <class Part> bool digits_of_part(const Part& part, sc_dt::sc_digit* digits, int first) {
    [[clang::always_inline]] return part.Part::concat_get_data(digits, first);
}

template <class Source> void set_both_parts(sc_dt::sc_concatref& both, Source source, int first) {
    [[clang::always_inline]] both.sc_dt::sc_concatref::concat_set(source, first);
}

// Beyond its highest bit, a signed source has copies of its sign.
template <class Source> TWETO_INLINE Word from_bit(Source source, int first) {
    return first < 64 ? source >> first : source < 0 ? ~Word{0} : 0;
}

template <class Whole, class Source> void set_whole_part(Whole& whole, Source source, int first) {
    whole.m_val = from_bit(source, first);
    whole.extend_sign();
}

template <class Range, class Source> void set_range_part(Range& range, Source source, int first) {
    write_range(range, from_bit(source, first));
}

template <class Bit, class Source> void set_bit_part(Bit& bit, Source source, int first) {
    [[clang::always_inline]] bit = (from_bit(source, first) & 1) != 0;
}

#define TWETO_PART(name, Part)                                                                     \
    TWETO_METHOD("K", name, "13concat_lengthEPb", length_of_part<sc_dt::Part>),                    \
        TWETO_METHOD("K", name, "17concat_get_uint64Ev", value_of_part<sc_dt::Part>)
#define TWETO_TARGET(name, body, ...)                                                              \
    TWETO_METHOD("", name, "10concat_setEyi", body<__VA_ARGS__ Word>),                             \
        TWETO_METHOD("", name, "10concat_setExi", body<__VA_ARGS__ sc_dt::int64>)

Helper concatenation_helper(std::size_t index) {
    using namespace sc_dt;
    const Helper helpers[] = {
        TWETO_PART("12sc_uint_base", sc_uint_base),
        TWETO_PART("11sc_int_base", sc_int_base),
        TWETO_PART("16sc_uint_subref_r", sc_uint_subref_r),
        TWETO_PART("15sc_int_subref_r", sc_int_subref_r),
        TWETO_PART("16sc_uint_bitref_r", sc_uint_bitref_r),
        TWETO_PART("15sc_int_bitref_r", sc_int_bitref_r),
        TWETO_TARGET("12sc_uint_base", set_whole_part, sc_uint_base, ),
        TWETO_TARGET("11sc_int_base", set_whole_part, sc_int_base, ),
        TWETO_TARGET("14sc_uint_subref", set_range_part, sc_uint_subref, ),
        TWETO_TARGET("13sc_int_subref", set_range_part, sc_int_subref, ),
        TWETO_TARGET("14sc_uint_bitref", set_bit_part, sc_uint_bitref, ),
        TWETO_TARGET("13sc_int_bitref", set_bit_part, sc_int_bitref, ),
#if SC_VERSION_MAJOR == 2 // SystemC 3 leaves these classes to the model to compile.
        TWETO_PART("12sc_concatref", sc_concatref),
        TWETO_PART("14sc_concat_bool", sc_concat_bool),
        TWETO_TARGET("12sc_concatref", set_both_parts, ),
        TWETO_METHOD("K", "12sc_concatref", "15concat_get_dataEPji", digits_of_part<sc_concatref>),
        TWETO_METHOD("K", "14sc_concat_bool", "15concat_get_dataEPji",
                     digits_of_part<sc_concat_bool>),
        TWETO_METHOD("K", "16sc_uint_bitref_r", "15concat_get_dataEPji",
                     digits_of_part<sc_uint_bitref_r>),
        TWETO_METHOD("K", "15sc_int_bitref_r", "15concat_get_dataEPji",
                     digits_of_part<sc_int_bitref_r>),
#endif
    };
    return listed(helpers, index);
}

} // namespace
} // namespace tweto
