// Functions that cannot simply be copied, inlined or moved to another object file.
#include "callees.h"
#include <alloca.h>
#include <csetjmp>
#include <cstdarg>
#include <cstring>
#include <immintrin.h>

static std::jmp_buf recovery;
static void check(unsigned x) {
    if (x % 17 == 0) std::longjmp(recovery, 1);
}
unsigned checked(unsigned x) {
    volatile unsigned progress = x;
    if (setjmp(recovery)) return progress;
    progress = progress * 3;
    check(progress + 1);
    return progress + 5;
}

unsigned interpret(const unsigned char* code, unsigned x) {
    static const void* const labels[] = {&&stop, &&add, &&triple};
    goto* labels[*code++];
add:
    x += 7;
    goto* labels[*code++];
triple:
    x *= 3;
    goto* labels[*code++];
stop:
    return x;
}

double sum(const char* kinds, ...) {
    std::va_list arguments;
    va_start(arguments, kinds);
    double total = 0;
    for (; *kinds; ++kinds) {
        if (*kinds == 'u') total += va_arg(arguments, unsigned);
        if (*kinds == 'd') total += va_arg(arguments, double);
        if (*kinds == 'p') total += va_arg(arguments, Pair).count;
    }
    va_end(arguments);
    return total;
}

// In a caller's loop, blocks that were not released on return would overflow the thread's stack.
unsigned scratch(unsigned size, unsigned x) {
    auto* bytes = static_cast<unsigned char*>(alloca(size));
    std::memset(bytes, x, size);
    asm volatile("" : : "r"(bytes) : "memory");
    return bytes[x % size];
}

// The label is named, so two copies of this function do not assemble in one file.
__attribute__((noinline)) unsigned at_least(unsigned x, unsigned floor) {
    asm volatile("cmp %1, %0; jae high_enough; mov %1, %0; high_enough:"
                 : "+r"(x)
                 : "r"(floor)
                 : "cc");
    return x;
}

bool is_odd(unsigned x) {
    asm goto("test $1, %0; jnz %l1" : : "r"(x) : "cc" : odd);
    return false;
odd:
    return true;
}

__attribute__((noinline)) const void* call_site() {
    asm volatile("");
    return __builtin_return_address(0);
}

__attribute__((target("avx2"))) static unsigned mix_avx2(const Block& block) {
    const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block.words));
    const __m256i squares = _mm256_mullo_epi32(words, words);
    return unsigned(_mm256_extract_epi32(squares, 1)) + _mm256_extract_epi32(squares, 6);
}
unsigned mix(const Block& block) {
    if (__builtin_cpu_supports("avx2")) return mix_avx2(block);
    return block.words[1] * block.words[1] + block.words[6] * block.words[6];
}

// Writes to its parameter, which is a copy.
Block rotate(Block block, Pair pair) {
    for (unsigned i = 0; i < 12; ++i) block.words[i] += block.words[(i + 1) % 12] + pair.count;
    block.words[0] += unsigned(pair.weight * 4);
    return block;
}

long double extended(long double x, unsigned i) { return x + 0x1p-60L * (i % 5); }
