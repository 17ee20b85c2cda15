// Something for gdb to look at, on two harts. Hart 0 spins or sleeps at the end if gdb sets `mode`.
#include "board.h"

#ifndef STATUS
#define STATUS 3
#endif

enum { SPIN = 1, SLEEP, CRASH };
volatile uint32_t mode, counter, copy, visits[2], status = STATUS;

int handle_trap(uint32_t cause) {
    skip_instruction();
    return cause == 11;
}

uint32_t square(uint32_t number) {
    uint32_t result = number * number;
    return result;
}

void visit(uint32_t hart) { ++visits[hart]; }

__attribute__((naked)) void poke_device(void) {
    __asm__("lui t0, 0x2000\n.globl poke\npoke: sw zero, 8(t0)\nret");
}

__attribute__((naked)) void trap(void) { __asm__("ecall\nret"); }

void spin(void) {
    while (mode == SPIN) {
    }
}

int main(void) {
    uint32_t hart = CSR_READ(mhartid);
    for (int round = 0; round < 20; ++round) {
        visit(hart);
        poke_device();
    }
    while (hart == 1) __asm__ volatile("wfi");
    while (visits[1] < 20) {
    }
    counter = square(7);
    copy = counter;
    trap();
    spin();
    while (mode == SLEEP) __asm__ volatile("wfi");
    if (mode == CRASH) __asm__ volatile("csrw mtvec, zero\nunimp");
    print("copy %u at cycle %u\n", copy, CSR_READ(mcycle));
    return status;
}
