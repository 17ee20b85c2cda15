// Bodies for making, assigning, comparing and combining the sc_biguint of SystemC 2.3. The library
// works each result out on the heap, and then copies it there once more.
//
// The length of a result depends on which operands are zero, as it does in the library. A negative
// sign, or a set bit in the place of a sign, stays the library's.
#pragma once
#include "big_integers.h"
#include "blocks.h"

#if SC_VERSION_MAJOR == 2 && !defined(SC_MAX_NBITS)

namespace tweto::real {
extern const void* const big_vtable[] asm("_ZTVN5sc_dt11sc_unsignedE");
} // namespace tweto::real

namespace tweto {
namespace {

using sc_dt::sc_digit;

constexpr sc_digit WHOLE_DIGIT = (1u << DIGIT) - 1;

// These stand for either kind of operand. `bits` counts the place of the sign.
struct BigOperand {
    const sc_digit* digits;
    unsigned bits, count;
    int sign;

    TWETO_INLINE BigOperand(const sc_unsigned& number)
        : digits(number.digit), bits(number.nbits), count(number.ndigits), sign(number.sgn) {}
    TWETO_INLINE sc_digit operator[](unsigned index) const {
        return index < count ? digits[index] : 0;
    }
    TWETO_INLINE bool is_plain() const {
        return sign != SC_NEG && digits[count - 1] >> (bits - 1) % DIGIT == 0;
    }
    TWETO_INLINE unsigned bits_of_copy() const { return bits; }
};

struct WordOperand {
    Word value;
    unsigned bits = 64, count = 3;
    int sign;

    TWETO_INLINE WordOperand(Word word) : value(word), sign(word ? SC_POS : SC_ZERO) {}
    TWETO_INLINE sc_digit operator[](unsigned index) const {
        return index < count ? value >> index * DIGIT & WHOLE_DIGIT : 0;
    }
    TWETO_INLINE bool is_plain() const { return value >> 63 == 0; }
    TWETO_INLINE unsigned bits_of_copy() const { return bits + 1; }
};

template <class Value>
using Operand = std::conditional_t<std::is_integral_v<Value>, WordOperand, BigOperand>;

// Gives the number `digit(index)` for each index in turn, cut to its length.
template <class Digit> TWETO_INLINE void fill_number(sc_unsigned& number, Digit digit) {
    sc_digit* const digits = number.digit;
    const unsigned last = number.ndigits - 1, top = (number.nbits - 1u) % DIGIT;
    sc_digit any = 0;
    for (unsigned index = 0; index < last; ++index) any |= digits[index] = digit(index);
    any |= digits[last] = digit(last) & ((1u << top) - 1);
    number.sgn = any ? SC_POS : SC_ZERO;
}

template <class Digit>
TWETO_INLINE void make_number(sc_unsigned& number, unsigned bits, Digit digit) {
    set_class(&number, real::big_vtable);
    number.nbits = bits;
    number.ndigits = (bits - 1) / DIGIT + 1;
    number.digit = new_digits(number.ndigits);
    fill_number(number, digit);
}

// As `refuse_length` does for a vector.
[[noreturn, gnu::cold, gnu::noinline]] void refuse_number(int length) {
    const sc_unsigned refused(length);
    std::abort();
}

void make_zero(sc_unsigned& number, int length) {
    if (TWETO_RARELY(length < 1)) refuse_number(length);
    make_number(number, length + 1u, [](unsigned) { return 0; });
}

void copy_number(sc_unsigned& number, const sc_unsigned& source) {
    const BigOperand from(source);
    set_class(&number, real::big_vtable);
    number.sgn = from.sign;
    number.nbits = from.bits;
    number.ndigits = from.count;
    sc_digit* digits = number.digit = new_digits(from.count);
    for (unsigned index = 0; index < from.count; ++index) digits[index] = from.digits[index];
}

template <class Value> const sc_unsigned& assign_number(sc_unsigned& number, Value value) {
    const Operand<Value> from(value);
    if constexpr (std::is_integral_v<Value>) {
        if (TWETO_RARELY(value < 0)) return number = value;
    } else if (TWETO_RARELY(from.sign == SC_NEG || &value == &number)) {
        return number = value;
    }
    fill_number(number, [&](unsigned index) { return from[index]; });
    return number;
}

template <class Result, Result (sc_unsigned::*real)() const>
Result number_to_word(const sc_unsigned& number) {
    const BigOperand from(number);
    if (TWETO_RARELY(from.sign == SC_NEG)) return (number.*real)();
    return from[0] | Word{from[1]} << DIGIT | Word{from[2]} << 2 * DIGIT;
}

template <class Value> bool are_equal(const sc_unsigned& number, Value value) {
    const BigOperand left(number);
    const Operand<Value> right(value);
    if (TWETO_RARELY(left.sign == SC_NEG || right.sign == SC_NEG)) return number == value;
    if constexpr (std::is_integral_v<Value>)
        if (value < 0) return false;
    sc_digit difference = 0;
    for (unsigned index = 0; index < std::max(left.count, right.count); ++index)
        difference |= left[index] ^ right[index];
    return difference == 0;
}

template <class Value> bool are_unequal(const sc_unsigned& number, Value value) {
    return !are_equal<Value>(number, value);
}

// A result that the caller builds in place. The library returns such a class in the same way.
struct BigResult {
    alignas(sc_unsigned) char storage[sizeof(sc_unsigned)];

    template <class Make> TWETO_INLINE explicit BigResult(Make make) {
        make(reinterpret_cast<sc_unsigned&>(storage));
    }
    BigResult(const BigResult&) = delete;
};

template <char kind, class Value> sc_unsigned by_library(const sc_unsigned& number, Value value) {
    if constexpr (kind == '+') return number + value;
    if constexpr (kind == '&') return number & value;
    if constexpr (kind == '|') return number | value;
    if constexpr (kind == '^') return number ^ value;
    if constexpr (kind == '<') return number << value;
    if constexpr (kind == '>') return number >> value;
}

template <char kind, class Value> BigResult combine(const sc_unsigned& number, Value value) {
    return BigResult([&](sc_unsigned& result) __attribute__((always_inline)) {
        const BigOperand left(number);
        const Operand<Value> right(value);
        const bool no_left = left.sign == SC_ZERO, no_right = right.sign == SC_ZERO;
        // A conjunction with zero has the length that the context gives new numbers.
        if (TWETO_RARELY(!left.is_plain() || !right.is_plain()) ||
            (kind == '&' && (no_left || no_right)))
            return void(new (&result) sc_unsigned(by_library<kind, Value>(number, value)));
        const bool copies_right =
            no_left && (!no_right || (kind == '+' && !std::is_integral_v<Value>));
        const unsigned bits = copies_right ? right.bits_of_copy()
                              : no_right   ? left.bits
                                           : std::max(left.bits, right.bits) + 1 + (kind == '+');
        sc_digit sum = 0;
        make_number(result, bits, [&](unsigned index) {
            const sc_digit one = left[index], other = right[index];
            sum = (sum >> DIGIT) + one + other;
            return kind == '+'   ? sum & WHOLE_DIGIT
                   : kind == '&' ? one & other
                   : kind == '|' ? one | other
                                 : one ^ other;
        });
    });
}

template <char kind, class Count> BigResult shift(const sc_unsigned& number, Count count) {
    return BigResult([&](sc_unsigned& result) __attribute__((always_inline)) {
        constexpr Word FARTHEST = 1 << 20;
        const BigOperand from(number);
        if (TWETO_RARELY(!from.is_plain() || Word(count) > FARTHEST))
            return void(new (&result) sc_unsigned(by_library<kind, Count>(number, count)));
        const unsigned places = count, whole = places / DIGIT, part = places % DIGIT;
        const bool is_copy = places == 0 || from.sign == SC_ZERO;
        // Below the lowest digit, an index wraps round to one that is beyond the highest.
        auto digit = [&](unsigned index) {
            const unsigned low = kind == '<' ? index - whole - 1 : index + whole;
            const Word both = from[low] | Word{from[low + 1]} << DIGIT;
            return sc_digit(both >> (kind == '<' ? DIGIT - part : part) & WHOLE_DIGIT);
        };
        make_number(result, is_copy ? from.bits : from.bits + 1 + (kind == '<' ? places : 0),
                    digit);
    });
}

using Big = const sc_unsigned&;

#define TWETO_FREE(name, mangled, ...)                                                             \
    TWETO_METHOD("", name, "ERKNS_11sc_unsignedE" mangled, __VA_ARGS__)
#define TWETO_EACH_OPERAND(name, body, ...)                                                        \
    TWETO_FREE(name, "S2_", body<__VA_ARGS__ Big>), TWETO_FREE(name, "y", body<__VA_ARGS__ Word>), \
        TWETO_FREE(name, "m", body<__VA_ARGS__ unsigned long>)
#define TWETO_SHIFTS(name, kind)                                                                   \
    TWETO_FREE(name, "l", shift<kind, long>), TWETO_FREE(name, "m", shift<kind, unsigned long>),   \
        TWETO_FREE(name, "y", shift<kind, Word>)
#define TWETO_OF_BIG(qualifier, ...) TWETO_METHOD(qualifier, "11sc_unsigned", __VA_ARGS__)

Helper big_arithmetic_helper(std::size_t index) {
    const Helper helpers[] = {
        TWETO_OF_BIG("", "C1Ei", make_zero),
        TWETO_OF_BIG("", "C2Ei", make_zero),
        TWETO_OF_BIG("", "C1ERKS0_", copy_number),
        TWETO_OF_BIG("", "C2ERKS0_", copy_number),
        TWETO_OF_BIG("", "aSERKS0_", assign_number<Big>),
        TWETO_OF_BIG("", "aSEy", assign_number<Word>),
        TWETO_OF_BIG("", "aSEm", assign_number<unsigned long>),
        TWETO_OF_BIG("", "aSEl", assign_number<long>),
        TWETO_OF_BIG("K", "9to_uint64Ev", number_to_word<Word, &sc_unsigned::to_uint64>),
        TWETO_OF_BIG("K", "7to_uintEv", number_to_word<unsigned, &sc_unsigned::to_uint>),
        TWETO_OF_BIG("K", "6to_intEv", number_to_word<int, &sc_unsigned::to_int>),
        TWETO_EACH_OPERAND("eq", are_equal, ),
        TWETO_EACH_OPERAND("ne", are_unequal, ),
        TWETO_FREE("eq", "l", are_equal<long>),
        TWETO_FREE("ne", "l", are_unequal<long>),
        TWETO_EACH_OPERAND("pl", combine, '+', ),
        TWETO_EACH_OPERAND("an", combine, '&', ),
        TWETO_EACH_OPERAND("or", combine, '|', ),
        TWETO_EACH_OPERAND("eo", combine, '^', ),
        TWETO_SHIFTS("ls", '<'),
        TWETO_SHIFTS("rs", '>'),
    };
    return listed(helpers, index);
}

} // namespace
} // namespace tweto

#else

namespace tweto {
namespace {
Helper big_arithmetic_helper(std::size_t) { return {}; }
} // namespace
} // namespace tweto

#endif
