// Two harts count together in three ways, on the four words at SHARED, and then try to deceive an
// sc.w.
#include "board.h"

#ifndef SHARED
#define SHARED 0x80080000
#endif

enum { ROUNDS = 300 };
#define WORD(index) ((uint32_t*)SHARED + (index))
#define ADDED WORD(0)
#define EXCHANGED WORD(1)
#define LOCK WORD(2)
#define GUARDED (*(volatile uint32_t*)WORD(3))

static volatile uint32_t stage[2];

static void meet(uint32_t hart) {
    for (++stage[hart]; stage[!hart] < stage[hart];) {
    }
}

static uint32_t load_reserved(uint32_t* word) {
    uint32_t value;
    __asm__ volatile("lr.w %0, (%1)" : "=r"(value) : "r"(word) : "memory");
    return value;
}

static int store_conditional(uint32_t* word, uint32_t value) {
    uint32_t failed;
    __asm__ volatile("sc.w %0, %2, (%1)" : "=r"(failed) : "r"(word), "r"(value) : "memory");
    return !failed;
}

// Whether hart 0's reservation outlasts hart 1's writing of a word's own value back to it.
static int outlasts_write(uint32_t hart, volatile uint32_t* written) {
    uint32_t value = load_reserved(ADDED);
    meet(hart);
    if (hart == 1) *written = *written;
    meet(hart);
    int is_stored = hart == 0 && store_conditional(ADDED, value);
    meet(hart);
    return is_stored;
}

int main(void) {
    uint32_t hart = CSR_READ(mhartid);
    for (int round = 0; round < ROUNDS; ++round) {
        __atomic_fetch_add(ADDED, 1, __ATOMIC_RELAXED);
        while (!store_conditional(EXCHANGED, load_reserved(EXCHANGED) + 1)) {
        }
        while (__atomic_exchange_n(LOCK, 1, __ATOMIC_ACQUIRE)) {
        }
        ++GUARDED;
        *(volatile uint32_t*)LOCK = 0;
    }
    meet(hart);
    int same = outlasts_write(hart, ADDED), other = outlasts_write(hart, LOCK);
    while (hart == 1) __asm__ volatile("wfi");
    print("%u %u %u %u %u\n", *ADDED, *EXCHANGED, GUARDED, same, other);
    return 0;
}
