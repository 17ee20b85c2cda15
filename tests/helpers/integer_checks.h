// Integers of every width, with values and ranges drawn at random.
#pragma once
#include "checks.h"
#include "helpers/big_integers.h"
#include <utility>

namespace {

using namespace sc_dt;

// Often all zeros, all ones or short.
uint64 random_word() {
    const uint64 kinds[] = {0, ~uint64{0}, random_bits(), random_bits() >> random_bits() % 64};
    return kinds[random_bits() % 4];
}

template <class Part> void check_part(const Part& part) {
    const sc_value_base& base = part;
    bool ours = true, real = true;
    EXPECT(tweto::length_of_part(part, &ours) == base.concat_length(&real) && ours == real);
    EXPECT(tweto::value_of_part(part) == base.concat_get_uint64());
}

template <class Whole, class Source>
void check_target(Whole& real, Whole& ours, int left, int right, Source source) {
    const int first = random_bits() % 80;
    real.range(left, right).concat_set(~source, first);
    tweto::set_range_part(ours.range(left, right), ~source, first);
    EXPECT(ours == real);
    real[left].concat_set(source, first);
    tweto::set_bit_part(ours[left], source, first);
    EXPECT(ours == real);
    real.concat_set(source, first);
    tweto::set_whole_part(ours, source, first);
    EXPECT(ours == real);
}

template <class Whole> void check_integer(int width, bool (*is_full)(const Whole&)) {
    Whole real(width), ours(width);
    real = ours = random_word();
    EXPECT(tweto::has_odd_parity(ours) == real.xor_reduce());
    EXPECT(tweto::has_a_one(ours) == real.or_reduce() && is_full(ours) == real.and_reduce());
    const int right = random_bits() % width, left = right + random_bits() % (width - right);
    check_part(ours);
    check_part(std::as_const(ours).range(left, right));
    check_part(std::as_const(ours)[left]);

    const uint64 value = random_word();
    real.range(left, right) = value;
    tweto::write_range(ours.range(left, right), value);
    EXPECT(ours == real);
    check_target(real, ours, left, right, random_word());
    check_target(real, ours, left, right, int64(random_word()));

#if SC_VERSION_MAJOR == 2
    sc_unsigned number(1 + random_bits() % 100);
    number = random_word();
    number = number * random_word();
    real.range(left, right) = number;
    tweto::narrow_to_range(ours.range(left, right), number);
    EXPECT(ours == real);
    EXPECT(tweto::narrow(ours, number) == (real = number));
#endif
}

#if SC_VERSION_MAJOR == 2
// Some ranges run backwards, and some are wider than a word.
void check_big_integer(int width) {
    using tweto::BigRange, tweto::read_big_range;
    sc_unsigned real(width), ours(width);
    for (int step = 0; step < 40; ++step) {
        const int right = random_bits() % width;
        const int left = std::clamp<int>(right + random_bits() % 76 - 4, 0, width - 1);
        const uint64 value = random_word();
        if (step % 2) {
            real.range(left, right) = value;
            tweto::write_big_range(ours.range(left, right), value);
        } else {
            real.range(left, right) = long(value);
            tweto::write_big_range(ours.range(left, right), long(value));
        }
        EXPECT(ours.sgn == real.sgn &&
               std::equal(ours.digit, ours.digit + ours.ndigits, real.digit));
        const BigRange& range = real.range(left, random_bits() % (left + 1));
        EXPECT((read_big_range<uint64, &BigRange::to_uint64>(range) == range.to_uint64()));
        EXPECT((read_big_range<int64, &BigRange::to_int64>(range) == range.to_int64()));
        EXPECT((read_big_range<long, &BigRange::to_long>(range) == range.to_long()));
        EXPECT((read_big_range<unsigned, &BigRange::to_uint>(range) == range.to_uint()));
        EXPECT((read_big_range<int, &BigRange::to_int>(range) == range.to_int()));
    }
}
#endif

void check_integers() {
    for (int round = 0; round < 64 * 100; ++round) {
        check_integer(1 + round % 64, tweto::is_all_ones);
        check_integer(1 + round % 64, tweto::is_minus_one);
    }
    // A name that is spelt wrongly would only cost speed, so each must be found.
    EXPECT(tweto::integer_helper(7).real);
    EXPECT(tweto::concatenation_helper(SC_VERSION_MAJOR == 2 ? 33 : 23).real);
#if SC_VERSION_MAJOR == 2
    EXPECT(tweto::big_integer_helper(17).real);
    for (int round = 0; round < 260 * 4; ++round) check_big_integer(1 + round % 260);
#else
    EXPECT(!tweto::big_integer_helper(0).real);
#endif
}

} // namespace
