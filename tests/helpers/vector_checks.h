// Vectors of every width around the boundaries of digits, with X and Z where they can have them.
#pragma once
#include "helpers/vectors.h"
#include "integer_checks.h"
#include <set>

namespace {

template <class Vector> bool have_equal_digits(const Vector& one, const Vector& other) {
    bool are_equal = one.m_len == other.m_len && one.m_size == other.m_size;
    for (int index = 0; are_equal && index < one.m_size; ++index)
        are_equal = one.get_word(index) == other.get_word(index) &&
                    one.get_cword(index) == other.get_cword(index);
    return are_equal && typeid(one) == typeid(other);
}

// Mostly of one level, so that a reduction can give each of its results.
template <class Vector> Vector random_vector(int width) {
    const unsigned levels = random_bits() % 2 ? 2 * tweto::ROWS<Vector> : 2;
    const unsigned usual = random_bits() % 2, rarity = 1 + random_bits() % (2 * width);
    Vector vector(width);
    for (int bit = 0; bit < width; ++bit)
        vector[bit] = sc_logic(int(random_bits() % rarity ? usual : random_bits() % levels));
    return vector;
}

// Memory in which a helper constructs something.
template <class T> struct Built {
    alignas(T) char storage[sizeof(T)];
    T& operator*() { return reinterpret_cast<T&>(storage); }
    ~Built() { (**this).~T(); }
};

template <class Vector> void check_vector(int width) {
    using tweto::reduce, tweto::Reduction;
    Vector real = random_vector<Vector>(width);
    Built<Vector> copy;
    Vector& ours = *copy;
    tweto::copy_vector(ours, real);
    EXPECT(have_equal_digits(ours, real));
    EXPECT((reduce<Vector, Reduction::And>(ours) == real.and_reduce()));
    EXPECT((reduce<Vector, Reduction::Or>(ours) == real.or_reduce()));
    EXPECT((reduce<Vector, Reduction::Xor>(ours) == real.xor_reduce()));

    // Half of the ranges run backwards. A conversion may ask for the digit after the last.
    const int left = random_bits() % width, right = random_bits() % width;
    auto real_range = real.range(left, right), our_range = ours.range(left, right);
    for (int index = 0; index <= real_range.size(); ++index) {
        EXPECT((tweto::read_slice<Vector, 0>(our_range, index) == real_range.get_word(index)));
        EXPECT((tweto::read_slice<Vector, 1>(our_range, index) == real_range.get_cword(index)));
        const sc_digit bits = random_word(), unknown = random_word();
        real_range.set_word(index, bits);
        tweto::write_slice<Vector, 0>(our_range, index, bits);
        EXPECT(have_equal_digits(ours, real));
        real_range.set_cword(index, unknown);
        tweto::write_slice<Vector, 1>(our_range, index, unknown);
        EXPECT(have_equal_digits(ours, real));
    }
}

// A vector is given its digits for a second time, without the first.
template <class Vector, class Level, class Make>
void check_making(int width, Level level, Make make) {
    Vector ours(1);
#if SC_VERSION_MAJOR == 2
    delete[] ours.m_data;
#endif
    make(ours, width, level);
    EXPECT(have_equal_digits(ours, Vector(level, width)));
}

template <class Whole> void check_narrowing(const sc_bv_base& vector) {
    Whole real(1 + random_bits() % 64), ours(real.length());
    real = vector;
    EXPECT(tweto::bits_to_integer(ours, vector) == real);
}

template <class Whole> void check_narrowing(const sc_lv_base& vector) {
    Whole real(1 + random_bits() % 64), ours(real.length());
    real = vector;
    EXPECT(tweto::logics_to_integer(ours, vector) == real);
}

// Some texts are longer than a digit, and some start as a hexadecimal number does.
template <class Vector> void check_text(int width) {
    const char* levels = tweto::ROWS<Vector> == 2 && random_bits() % 2 ? "01XZ" : "0101";
    std::string text;
    for (int length = 1 + random_bits() % 36; length > 0; --length)
        text += levels[random_bits() % 4];
    if (text.size() > 2 && (text[1] == 'X' || random_bits() % 8 == 0)) text = "0X11";
    Vector real = random_vector<Vector>(width), ours = real;
    real = text.c_str();
    EXPECT(have_equal_digits(tweto::assign_text(ours, text.c_str()), real));
}

// A block has room for what was asked, whoever made it, and none is in use twice.
void check_blocks() {
    std::set<void*> live;
    for (int step = 0; step < 20000; ++step) {
        const std::size_t size = random_bits() % 300;
        void* block = step % 3 ? tweto::take_block(size) : std::malloc(size);
        EXPECT(malloc_usable_size(block) >= size && live.insert(block).second);
        while (step % 500 == 0 && !live.empty())
            tweto::keep_block(live.extract(live.begin()).value());
    }
    tweto::keep_block(nullptr);
    void* block = tweto::take_block(40);
    tweto::keep_block(block);
    EXPECT(tweto::take_block(40) == block);
}

void check_vectors() {
    check_blocks();
    for (const char* id : {sc_core::SC_ID_LOGIC_X_TO_BOOL_, sc_core::SC_ID_LOGIC_Z_TO_BOOL_})
        sc_core::sc_report_handler::set_actions(id, sc_core::SC_DO_NOTHING);
    sc_core::sc_report_handler::set_actions(sc_core::SC_ID_VECTOR_CONTAINS_LOGIC_VALUE_,
                                            sc_core::SC_DO_NOTHING);
    for (int round = 0; round < 300 * 12; ++round) {
        const int width = 1 + round % 300;
        check_vector<sc_bv_base>(width);
        check_vector<sc_lv_base>(width);
        check_making<sc_bv_base>(width, random_bits() % 2 == 0, tweto::make_bits);
        check_making<sc_lv_base>(width, sc_logic(int(random_bits() % 4)), tweto::make_logics);
        check_narrowing<sc_uint_base>(random_vector<sc_bv_base>(width));
        check_narrowing<sc_int_base>(random_vector<sc_bv_base>(width));
        const sc_lv_base logics = random_vector<sc_lv_base>(width);
        check_narrowing<sc_uint_base>(logics);
        check_narrowing<sc_int_base>(logics);
        check_text<sc_bv_base>(width);
        check_text<sc_lv_base>(width);
        EXPECT(tweto::has_no_unknowns(logics) == logics.is_01());
        if (SC_VERSION_MAJOR == 2 || logics.is_01())
            EXPECT(tweto::logics_to_unsigned(logics) == logics.to_uint());
    }
    // The functions of ranges are found only if the program has not inlined them all.
    EXPECT(tweto::vector_helper(22).real);
}

} // namespace
