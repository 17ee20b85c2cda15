// The arithmetic of sc_biguint in SystemC 2.3. A result must have the library's length too.
#pragma once
#include "helpers/big_arithmetic.h"
#include "vector_checks.h"

namespace {

#if SC_VERSION_MAJOR == 2

bool are_alike(const sc_unsigned& one, const sc_unsigned& other) {
    return typeid(one) == typeid(other) && one.sgn == other.sgn && one.nbits == other.nbits &&
           std::equal(one.digit, one.digit + one.ndigits, other.digit, other.digit + other.ndigits);
}

// Often zero or all ones. The library gives one that is negative if a word has its highest bit set.
sc_unsigned random_number(int width) {
    sc_unsigned number(width);
    const unsigned kind = random_bits() % 8;
    for (int bit = 0; bit < width; ++bit) number[bit] = kind < 2 ? kind : random_bits() % 2;
    return kind == 2 ? number | ~uint64{0} : number;
}

template <char kind, class Value, class Helper>
void check_operator(Helper helper, const sc_unsigned& number, Value value) {
    tweto::BigResult result = helper(number, value);
    auto& ours = reinterpret_cast<sc_unsigned&>(result);
    EXPECT(are_alike(ours, tweto::by_library<kind, Value>(number, value)));
    ours.~sc_unsigned();
}

template <class Value> void check_assignment(const sc_unsigned& number, Value value) {
    EXPECT(tweto::are_equal<Value>(number, value) == (number == value));
    EXPECT(tweto::are_unequal<Value>(number, value) == (number != value));
    sc_unsigned real(number), ours(number);
    EXPECT(are_alike(tweto::assign_number<Value>(ours, value), real = value));
    EXPECT(tweto::are_equal<Value>(real, value) == (real == value));
}

template <class Value> void check_operand(const sc_unsigned& number, Value value) {
    check_assignment<Value>(number, value);
    check_operator<'+', Value>(tweto::combine<'+', Value>, number, value);
    check_operator<'&', Value>(tweto::combine<'&', Value>, number, value);
    check_operator<'|', Value>(tweto::combine<'|', Value>, number, value);
    check_operator<'^', Value>(tweto::combine<'^', Value>, number, value);
}

template <class Count> void check_shifts(const sc_unsigned& number, Count count) {
    check_operator<'<'>(tweto::shift<'<', Count>, number, count);
    check_operator<'>'>(tweto::shift<'>', Count>, number, count);
}

template <class Part> void check_concatenation(const Part& part) {
    sc_digit real[6], ours[6];
    for (int index = 0; index < 6; ++index) real[index] = ours[index] = random_bits() % (1 << 30);
    const int first = random_bits() % 70;
    EXPECT(tweto::add_part(part, ours, first) == part.concat_get_data(real, first));
    EXPECT(std::equal(real, real + 6, ours));
}

void check_arithmetic() {
    using tweto::number_to_word;
    for (int round = 0; round < 200 * 30; ++round) {
        const int width = 1 + round % 200;
        const sc_unsigned number = random_number(width);
        Built<sc_unsigned> zero, copy;
        tweto::make_zero(*zero, width);
        tweto::copy_number(*copy, number);
        EXPECT(are_alike(*zero, sc_unsigned(width)) && are_alike(*copy, number));
        EXPECT((number_to_word<uint64, &sc_unsigned::to_uint64>(number) == number.to_uint64()));
        EXPECT((number_to_word<unsigned, &sc_unsigned::to_uint>(number) == number.to_uint()));
        EXPECT((number_to_word<int, &sc_unsigned::to_int>(number) == number.to_int()));
        check_operand<const sc_unsigned&>(number, random_number(1 + random_bits() % 130));
        check_operand<const sc_unsigned&>(number, number);
        check_operand(number, random_word());
        check_operand<unsigned long>(number, random_word());
        check_assignment<long>(number, random_word());
        check_shifts<long>(number, long(random_bits() % 130) - 3);
        check_shifts<unsigned long>(number, random_bits() % 5 * 30);
        check_shifts<uint64>(number, random_bits() % 300);

        sc_uint_base whole(1 + round % 64);
        whole = random_word();
        const int left = random_bits() % whole.length();
        check_concatenation(whole);
        check_concatenation(std::as_const(whole).range(left, random_bits() % (left + 1)));
        sc_int_base with_sign(whole.length());
        with_sign = random_word();
        check_concatenation(with_sign);
        check_concatenation(std::as_const(with_sign).range(left, random_bits() % (left + 1)));
    }
    EXPECT(tweto::big_arithmetic_helper(36).real);
}

#else

void check_arithmetic() { EXPECT(!tweto::big_arithmetic_helper(0).real); }

#endif

} // namespace
