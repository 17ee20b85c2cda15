// Prints what the registers of the UART, the PLIC and the CLINT do, to compare with QEMU's.
#include "board.h"

#define UART(index) REG8(0x10000000 + (index))
enum { FCR = 2, LCR = 3, MCR = 4, MSR = 6, SCR = 7 };

static uint32_t seen[64], count;

// Printing would disturb the UART, so that waits.
static void note(uint32_t value) { seen[count++] = value; }

static void try_uart(void) {
    for (int index = 1; index < 8; ++index) note(UART(index));
    UART(LCR) = 0x83;
    UART(0) = 0x34;
    note(UART(0));
    UART(LCR) = 0x03;
    UART(SCR) = 0xa5;
    note(UART(SCR));
    UART_IER = 0xf2;
    note(UART_IER);
    note(UART_IIR);
    note(UART_IIR);
    UART_IER = 0;
    UART(FCR) = 0x07;
    UART(MCR) = 0x1d;
    note(UART(MSR) & 0xf0);
    UART_IER = UART_ON_DATA;
    UART_DATA = 'q';
    note(UART_LSR);
    note(UART_IIR);
    note(UART_DATA);
    note(UART_IIR);
    UART_IER = 0;
    UART(MCR) = 0;
}

static void try_plic(void) {
    PLIC_PRIORITY(UART_SOURCE) = 3;
    PLIC_THRESHOLD = 3;
    PLIC_ENABLE = 1 << UART_SOURCE;
    UART_IER = UART_ON_EMPTY;
    note(PLIC_PENDING);
    note(CSR_READ(mip));
    PLIC_THRESHOLD = 2;
    note(CSR_READ(mip));
    note(PLIC_CLAIM);
    note(CSR_READ(mip));
    note(PLIC_CLAIM);
    UART_IER = 0;
    PLIC_CLAIM = UART_SOURCE;
    note(PLIC_PENDING);
    note(PLIC_PRIORITY(UART_SOURCE));
}

static void try_clint(void) {
    CLINT_MTIMECMP_HIGH(0) = 7;
    note(CSR_READ(mip));
    note(CLINT_MTIMECMP_HIGH(0));
    CLINT_MTIME_HIGH = 8;
    note(CSR_READ(mip));
    CLINT_MSIP(0) = 0xff;
    note(CLINT_MSIP(0));
    note(CSR_READ(mip));
}

int main(void) {
    try_uart();
    try_plic();
    try_clint();
    for (uint32_t i = 0; i < count; ++i) print("%u: %x\n", i, seen[i]);
    return 3;
}
