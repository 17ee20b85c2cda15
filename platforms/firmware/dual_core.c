// Two harts count primes. They take numbers from a shared counter under Peterson's lock, since
// RV32IMC has no atomic instructions.
#include "board.h"

enum { LIMIT = 20000 };

static volatile uint32_t wants[2], yields, next = 2, primes, tested[2];

static void lock(uint32_t hart) {
    wants[hart] = 1;
    yields = hart;
    __asm__ volatile("fence" ::: "memory");
    while (wants[!hart] && yields == hart) {
    }
}

static void unlock(uint32_t hart) {
    __asm__ volatile("fence" ::: "memory");
    wants[hart] = 0;
}

static int is_prime(uint32_t number) {
    for (uint32_t divisor = 2; divisor * divisor <= number; ++divisor)
        if (number % divisor == 0) return 0;
    return 1;
}

static void wait_for_the_other(uint32_t hart) {
    CSR_WRITE(mie, 1 << SOFTWARE_IRQ);
    while (!CLINT_MSIP(hart)) __asm__ volatile("wfi");
    CLINT_MSIP(hart) = 0;
}

int main(void) {
    uint32_t hart = CSR_READ(mhartid);
    if (hart == 0) {
        print("hart 0 wakes hart 1\n");
        CLINT_MSIP(1) = 1;
    } else {
        wait_for_the_other(hart);
    }

    for (int found = 0;; ++tested[hart]) {
        lock(hart);
        primes += found;
        uint32_t number = next++;
        unlock(hart);
        if (number >= LIMIT) break;
        found = is_prime(number);
    }

    if (hart == 1) {
        CLINT_MSIP(0) = 1;
        for (;;) wait_for_the_other(hart);
    }
    wait_for_the_other(hart);
    print("%u primes below %u\n", primes, LIMIT);
    print("hart 0 tested %u numbers, and hart 1 tested %u\n", tested[0], tested[1]);
    return 0;
}
