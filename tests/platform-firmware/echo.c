// Repeats a line in capitals. It polls for the first half, and takes interrupts for the second.
#include "board.h"

static volatile uint32_t lines;

static int echo(void) {
    char c = UART_DATA;
    UART_DATA = c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
    return c;
}

int handle_trap(uint32_t cause) {
    uint32_t source = PLIC_CLAIM;
    while (UART_LSR & UART_HAS_DATA) lines += echo() == '\n';
    PLIC_CLAIM = source;
    return cause == (INTERRUPT | EXTERNAL_IRQ);
}

int main(void) {
    print("> ");
    while (!(UART_LSR & UART_HAS_DATA) || echo() != ' ') {
    }
    PLIC_PRIORITY(UART_SOURCE) = 1;
    PLIC_ENABLE = 1 << UART_SOURCE;
    UART_IER = UART_ON_DATA;
    CSR_WRITE(mie, 1 << EXTERNAL_IRQ);
    sleep_until(&lines, 1);
    return 0;
}
