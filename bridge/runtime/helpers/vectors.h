// Bodies for sc_bv and sc_lv: making one, its ranges and reductions, and reading it as an integer.
// The library and its headers do these on the heap, or a bit at a time.
//
// A vector is a row of 32-bit digits. An sc_lv has a second row, which is set for X and Z.
// `vector_names.h` sees to it that the model calls these functions, and has bitcode for the others.
#pragma once
#include "blocks.h"
#include "integers.h"

namespace tweto::real {
extern const void* const bits_vtable[] asm("_ZTVN5sc_dt10sc_bv_baseE");
extern const void* const logics_vtable[] asm("_ZTVN5sc_dt10sc_lv_baseE");
// SystemC 3 leaves this to the model to compile.
[[gnu::weak]] sc_dt::sc_digit logics_to_unsigned(const sc_dt::sc_lv_base&) asm(
    "_ZNK5sc_dt8sc_proxyINS_10sc_lv_baseEE20to_anything_unsignedEv");
} // namespace tweto::real

namespace tweto {
namespace {

using sc_dt::sc_bv_base;
using sc_dt::sc_digit;
using sc_dt::sc_lv_base;

constexpr unsigned VECTOR_DIGIT = 32;
// As `library.rs` has them.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winvalid-offsetof"
static_assert(offsetof(sc_bv_base, m_len) == 8 && offsetof(sc_bv_base, m_size) == 12);
static_assert(offsetof(sc_lv_base, m_len) == 8 && offsetof(sc_lv_base, m_size) == 12);
#pragma clang diagnostic pop
template <class Vector> constexpr unsigned ROWS = std::is_same_v<Vector, sc_lv_base> ? 2 : 1;

template <class Vector> TWETO_INLINE sc_digit* make_digits(Vector& vector, unsigned count) {
#if SC_VERSION_MAJOR == 3
    if (count <= SC_BASE_VEC_DIGITS) return vector.m_base_vec;
#endif
    static_cast<void>(vector);
    return new_digits(ROWS<Vector> * count);
}

// Gives the vector its digits, with `value(row, index)` in each.
template <class Vector, class Value>
TWETO_INLINE void lay_out(Vector& vector, int length, unsigned count, Value value) {
    vector.m_len = length;
    vector.m_size = count;
    sc_digit* digits = vector.m_data = make_digits(vector, count);
    if constexpr (ROWS<Vector> == 2) vector.m_ctrl = digits + count;
    for (unsigned index = 0; index < count; ++index)
        for (unsigned row = 0; row < ROWS<Vector>; ++row)
            digits[row * count + index] = value(row, index);
}

// The bits of `level` say which rows are ones.
template <class Vector> TWETO_INLINE void fill_new(Vector& vector, int length, unsigned level) {
    const unsigned last = (length - 1u) / VECTOR_DIGIT;
    lay_out(vector, length, last + 1, [&](unsigned row, unsigned index) {
        const unsigned width = index == last ? length - last * VECTOR_DIGIT : VECTOR_DIGIT;
        return level >> row & 1 ? sc_digit(low_bits(width)) : 0;
    });
}

// The library reports a length that is not positive, and then aborts if that has not thrown. It
// gets a vector of its own for that, so that the address of the model's does not escape.
template <class Vector> [[noreturn, gnu::cold, gnu::noinline]] void refuse_length(int length) {
    const Vector refused(length);
    std::abort();
}

void make_bits(sc_bv_base& vector, int length, bool level) {
    if (TWETO_RARELY(length < 1)) refuse_length<sc_bv_base>(length);
    fill_new(vector, length, level);
}

void make_logics(sc_lv_base& vector, int length, const sc_dt::sc_logic& level) {
    if (TWETO_RARELY(length < 1)) refuse_length<sc_lv_base>(length);
    fill_new(vector, length, level.value());
}

template <class Vector> void copy_vector(Vector& vector, const Vector& source) {
    set_class(&vector, ROWS<Vector> == 1 ? real::bits_vtable : real::logics_vtable);
    const sc_digit* digits = source.m_data;
    const unsigned count = source.m_size;
    lay_out(vector, source.m_len, count,
            [&](unsigned row, unsigned index) { return digits[row * count + index]; });
}

bool has_no_unknowns(const sc_lv_base& vector) {
    sc_digit unknown = 0;
    for (int index = 0; index < vector.m_size; ++index) unknown |= vector.m_ctrl[index];
    return unknown == 0;
}

// Ranges

// The part of a vector that one digit of a range stands for.
struct Slice {
    unsigned first;
    int width; // Not positive beyond the range's end.
    bool is_reversed;

    TWETO_INLINE sc_digit in_order(sc_digit bits) const {
        return is_reversed ? __builtin_bitreverse32(bits) >> (VECTOR_DIGIT - width) : bits;
    }
    TWETO_INLINE unsigned shift() const { return first % VECTOR_DIGIT; }
    TWETO_INLINE bool straddles() const { return shift() + width > VECTOR_DIGIT; }
};

template <class Range> TWETO_INLINE Slice slice_of(const Range& range, int index) {
    const int done = index * VECTOR_DIGIT, width = std::min<int>(range.m_len - done, VECTOR_DIGIT);
    const bool is_reversed = range.m_lo > range.m_hi;
    return {unsigned(is_reversed ? range.m_lo - done - width + 1 : range.m_lo + done), width,
            is_reversed};
}

template <unsigned row, class Vector> TWETO_INLINE sc_digit* row_of(const Vector& vector) {
    if constexpr (row < ROWS<Vector> && row == 1) return vector.m_ctrl;
    return vector.m_data;
}

template <class Vector, unsigned row>
sc_digit read_slice(const sc_dt::sc_subref_r<Vector>& range, int index) {
    const Slice slice = slice_of(range, index);
    if (row >= ROWS<Vector> || slice.width < 1) return 0;
    const sc_digit* digit = row_of<row>(range.m_obj) + slice.first / VECTOR_DIGIT;
    const Word both = digit[0] | (slice.straddles() ? Word{digit[1]} << VECTOR_DIGIT : 0);
    return slice.in_order(both >> slice.shift() & low_bits(slice.width));
}

// An sc_bv takes X and Z for ones, and otherwise keeps its bits when it is given a second row.
template <class Vector, unsigned row>
void write_slice(sc_dt::sc_subref_r<Vector>& range, int index, sc_digit bits) {
    const Slice slice = slice_of(range, index);
    if (slice.width < 1) return;
    const Word ones = Word{slice.in_order(bits & low_bits(slice.width))} << slice.shift();
    const Word cleared = row < ROWS<Vector> ? low_bits(slice.width) << slice.shift() : 0;
    sc_digit* digit = row_of<row>(range.m_obj) + slice.first / VECTOR_DIGIT;
    digit[0] = (digit[0] & ~cleared) | ones;
    if (slice.straddles())
        digit[1] = (digit[1] & ~(cleared >> VECTOR_DIGIT)) | ones >> VECTOR_DIGIT;
}

// Reductions

enum class Reduction { And, Or, Xor };

template <class Vector, Reduction kind>
typename Vector::value_type reduce(const sc_dt::sc_proxy<Vector>& proxy) {
    const Vector& vector = proxy.back_cast();
    sc_digit zeros = 0, ones = 0, unknown = 0, parity = 0;
    for (int index = 0; index < vector.m_size; ++index) {
        const sc_digit used = low_bits(std::min<int>(vector.m_len - index * VECTOR_DIGIT, 32));
        const sc_digit bits = vector.get_word(index), known = used & ~vector.get_cword(index);
        zeros |= known & ~bits;
        ones |= known & bits;
        unknown |= used & ~known;
        parity ^= used & bits;
    }
    using Level = typename Vector::value_type;
    if (kind == Reduction::And && zeros) return Level(0);
    if (kind == Reduction::Or && ones) return Level(1);
    if (unknown) return Level(sc_dt::Log_X);
    return Level(kind == Reduction::Xor ? __builtin_parity(parity) : kind == Reduction::And);
}

// Integers

TWETO_INLINE Word low_word(const sc_digit* digits, int length) {
    return digits[0] | (length > int{VECTOR_DIGIT} ? Word{digits[1]} << VECTOR_DIGIT : 0);
}

// X and Z are left to the library's own copy of the function, whose warning names its source file.
sc_digit logics_to_unsigned(const sc_lv_base& vector) {
    if (TWETO_RARELY(vector.m_ctrl[0])) return real::logics_to_unsigned(vector);
    return vector.m_data[0] & low_bits(std::min(vector.m_len, 64));
}

template <class Whole> Whole& bits_to_integer(Whole& whole, const sc_bv_base& vector) {
    whole.m_val = low_word(vector.m_data, vector.m_len) & low_bits(std::min(vector.m_len, 64));
    whole.extend_sign();
    return whole;
}

template <class Whole> Whole& logics_to_integer(Whole& whole, const sc_lv_base& vector) {
    const Word used = low_bits(std::min(vector.m_len, whole.m_len));
    if (TWETO_RARELY(low_word(vector.m_ctrl, vector.m_len) & used)) return whole = vector;
    whole.m_val = low_word(vector.m_data, vector.m_len) & used;
    whole.extend_sign();
    return whole;
}

// Text

// Takes a row of levels, such as "10XZ", that fits in a digit. A prefix is left to the library.
template <class Vector> Vector& assign_text(Vector& vector, const char* text) {
    sc_digit rows[2] = {};
    unsigned length = 0;
    for (; text && length < VECTOR_DIGIT; ++length) {
        const char level = text[length];
        const bool is_unknown = ROWS<Vector> == 2 && (level == 'X' || level == 'Z');
        if (level != '0' && level != '1' && !is_unknown) break;
        rows[0] = rows[0] << 1 | (level == '1' || level == 'X');
        rows[1] = rows[1] << 1 | is_unknown;
    }
    if (TWETO_RARELY(length == 0 || text[length] || (text[0] == '0' && text[1] == 'X')))
        return vector = text;
    const sc_digit used = low_bits(std::min<int>(vector.m_len, VECTOR_DIGIT));
    for (int index = 0, count = vector.m_size; index < count; ++index) {
        row_of<0>(vector)[index] = index == 0 ? rows[0] & used : 0;
        if (ROWS<Vector> == 2) row_of<1>(vector)[index] = index == 0 ? rows[1] & used : 0;
    }
    return vector;
}

#define TWETO_VECTOR(name, Vector)                                                                 \
    TWETO_METHOD("", name, "C1ERKS0_", copy_vector<Vector>),                                       \
        TWETO_METHOD("", name, "C2ERKS0_", copy_vector<Vector>),                                   \
        TWETO_METHOD("", name, "aSEPKc", assign_text<Vector>),                                     \
        TWETO_OF("K", "11sc_subref_r", name, "8get_wordEi", read_slice<Vector, 0>),                \
        TWETO_OF("K", "11sc_subref_r", name, "9get_cwordEi", read_slice<Vector, 1>),               \
        TWETO_OF("", "11sc_subref_r", name, "8set_wordEij", write_slice<Vector, 0>),               \
        TWETO_OF("", "11sc_subref_r", name, "9set_cwordEij", write_slice<Vector, 1>),              \
        TWETO_OF("K", "8sc_proxy", name, "10and_reduceEv", reduce<Vector, Reduction::And>),        \
        TWETO_OF("K", "8sc_proxy", name, "9or_reduceEv", reduce<Vector, Reduction::Or>),           \
        TWETO_OF("K", "8sc_proxy", name, "10xor_reduceEv", reduce<Vector, Reduction::Xor>)
#define TWETO_OF(qualifier, wrapper, name, ...)                                                    \
    TWETO_METHOD(qualifier, wrapper "INS_" name "EE", __VA_ARGS__)

Helper vector_helper(std::size_t index) {
    const Helper helpers[] = {
        helper(&spare_room, &spare_room, Role::Native),
        helper(&take_block, &take_block, Role::Native),
        helper(&keep_block, &keep_block, Role::Native),
        helper(&sc_bv_base::init, &make_bits),
        helper(&sc_lv_base::init, &make_logics),
        helper(&sc_lv_base::is_01, &has_no_unknowns),
        helper(&real::logics_to_unsigned, &logics_to_unsigned),
        TWETO_METHOD("", "12sc_uint_base", "aSERKNS_10sc_bv_baseE",
                     bits_to_integer<sc_dt::sc_uint_base>),
        TWETO_METHOD("", "11sc_int_base", "aSERKNS_10sc_bv_baseE",
                     bits_to_integer<sc_dt::sc_int_base>),
        TWETO_METHOD("", "12sc_uint_base", "aSERKNS_10sc_lv_baseE",
                     logics_to_integer<sc_dt::sc_uint_base>),
        TWETO_METHOD("", "11sc_int_base", "aSERKNS_10sc_lv_baseE",
                     logics_to_integer<sc_dt::sc_int_base>),
        TWETO_VECTOR("10sc_bv_base", sc_bv_base),
        TWETO_VECTOR("10sc_lv_base", sc_lv_base),
    };
    return listed(helpers, index);
}

} // namespace
} // namespace tweto
