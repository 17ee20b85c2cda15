// Tries instructions that depend on `isa`, and prints the cause of each one's trap, or 99.
#include "board.h"

static volatile uint32_t cause, value;
static uint32_t word;

int handle_trap(uint32_t taken) {
    cause = taken;
    value = CSR_READ(mtval);
    CSR_WRITE(mepc, CSR_READ(mepc) + 4);
    return 1;
}

// `address` is in t0.
#define TRY(code, address)                                                                         \
    do {                                                                                           \
        cause = 99;                                                                                \
        __asm__ volatile(                                                                          \
            "mv t0, %0\n.option push\n.option arch, +m, +a, +f, +zba\n.option norvc\n" code        \
            "\n.option pop" ::"r"(address)                                                         \
            : "t0", "t1", "memory");                                                               \
        print("%u ", cause);                                                                       \
    } while (0)

int main(void) {
    TRY("mul t1, t0, t0", 0);
    TRY("amoadd.w t1, t1, (t0)", &word);
    TRY("amoadd.w t1, t1, (t0)", (char*)&word + 2);
    TRY("amoswap.w t1, t1, (t0)", 0x40000000);
    // Two of c.nop, and then a jump to the second of them.
    TRY(".4byte 0x00010001", 0);
    TRY("la t1, 1f + 2\njalr t1\nj 2f\n1: .4byte 0x00010001\n2:", 0);
    TRY("fadd.s f0, f0, f0", 0);
    TRY("sh1add t1, t0, t0", 0);
    print("misa %x\n", CSR_READ(misa));
    return 0;
}
