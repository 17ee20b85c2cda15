// Prints the state of the hart at each trap of stream.S, and the data's checksum at the end.
#include "board.h"

enum { FETCH_FAULT = 1, BREAKPOINT = 3, RA = 1, WORDS = 2048 };

uint32_t data[WORDS];
extern const char vectors[];

static uint32_t checksum(const uint32_t* words, uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; ++i) sum = (sum ^ sum >> 15) * 0x9e3779b1 + words[i];
    return sum;
}

void set_up(void) {
    for (uint32_t i = 0; i < WORDS; ++i) data[i] = (i + 1) * 0x9e3779b1;
    CLINT_MTIMECMP_HIGH(0) = UINT32_MAX;
    CSR_WRITE(mtvec, vectors + IS_VECTORED);
}

void on_trap(const uint32_t* registers) {
    uint32_t cause = CSR_READ(mcause);
    // For a breakpoint, the standard allows mtval to be zero or the pc.
    uint32_t value = cause == BREAKPOINT ? 0 : CSR_READ(mtval);
    print("cause %x pc %x value %x status %x pending %x registers %x\n", cause, CSR_READ(mepc),
          value, CSR_READ(mstatus), CSR_READ(mip), checksum(registers, 32));
    if (cause & INTERRUPT)
        CLINT_MSIP(0) = 0;
    else if (cause == FETCH_FAULT)
        CSR_WRITE(mepc, registers[RA]);
    else
        skip_instruction();
}

void finish(void) {
    print("data %x\n", checksum(data, WORDS));
    exit(0);
}
