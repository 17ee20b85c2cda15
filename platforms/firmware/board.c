#include "board.h"
#include <stdarg.h>

static void put(char c) {
    while (!(UART_LSR & UART_IS_EMPTY)) {
    }
    UART_DATA = c;
}

static void put_number(uint32_t value, uint32_t base, int digits) {
    if (value >= base || digits > 1) put_number(value / base, base, digits - 1);
    put("0123456789abcdef"[value % base]);
}

void print(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; ++format) {
        if (*format != '%')
            put(*format);
        else if (*++format == 's')
            for (const char* next = va_arg(arguments, const char*); *next; ++next) put(*next);
        else if (*format == 'x')
            put_number(va_arg(arguments, uint32_t), 16, 8);
        else
            put_number(va_arg(arguments, uint32_t), 10, 1);
    }
    va_end(arguments);
}

void exit(int status) {
    FINISHER = status == 0 ? 0x5555 : status << 16 | 0x3333;
    for (;;) __asm__ volatile("wfi");
}

void* memcpy(void* to, const void* from, size_t count) {
    for (size_t i = 0; i < count; ++i) ((char*)to)[i] = ((const char*)from)[i];
    return to;
}

void* memset(void* to, int byte, size_t count) {
    for (size_t i = 0; i < count; ++i) ((char*)to)[i] = byte;
    return to;
}

__attribute__((weak)) int handle_trap(uint32_t cause) {
    (void)cause;
    return 0;
}

__attribute__((interrupt("machine"), aligned(4))) void trap_entry(void) {
    uint32_t cause = CSR_READ(mcause);
    if (handle_trap(cause)) return;
    print("unexpected trap: mcause %x, mepc %x, mtval %x\n", cause, CSR_READ(mepc),
          CSR_READ(mtval));
    exit(1);
}

void skip_instruction(void) {
    uint32_t pc = CSR_READ(mepc);
    CSR_WRITE(mepc, pc + ((*(const uint16_t*)pc & 3) == 3 ? 4 : 2));
}

// Interrupts are off between the test and the wfi, so none can slip by.
void sleep_until(const volatile uint32_t* counter, uint32_t goal) {
    CSR_CLEAR(mstatus, MSTATUS_MIE);
    while (*counter < goal) {
        __asm__ volatile("wfi");
        CSR_SET(mstatus, MSTATUS_MIE);
        CSR_CLEAR(mstatus, MSTATUS_MIE);
    }
    CSR_SET(mstatus, MSTATUS_MIE);
}
