#include "result.h"

#include <cfenv>
#include <cinttypes>
#include <cstdio>
#include <xmmintrin.h>

void Result::add_text(const char* text) {
    Word hash = 0;
    for (; *text; ++text) hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001b3;
    add(hash);
}

void Result::print(const char* label, int round) const {
    std::printf("%s: round %d gives", label, round);
    for (unsigned i = 0; i < size; ++i) std::printf(" %" PRIx64, words[i]);
    std::printf("\n");
    // After a crash, the last line shows how far the run came.
    std::fflush(stdout);
}

void copy_words(volatile Word* to, const Word* from, unsigned count) {
    for (unsigned i = 0; i < count; ++i) to[i] = from[i];
}

void set_float_mode(int rounding, bool flushes) {
    constexpr unsigned flush_results_and_operands = 0x8040;
    std::fesetround(rounding);
    const unsigned others = _mm_getcsr() & ~flush_results_and_operands;
    _mm_setcsr(others | (flushes ? flush_results_and_operands : 0));
}
