// The devices of the example platforms, and the little that their firmware shares.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define REG8(address) (*(volatile uint8_t*)(address))
#define REG32(address) (*(volatile uint32_t*)(address))

#define FINISHER REG32(0x00100000)

#define CLINT_MSIP(hart) REG32(0x02000000 + 4 * (hart))
#define CLINT_MTIMECMP(hart) REG32(0x02004000 + 8 * (hart))
#define CLINT_MTIMECMP_HIGH(hart) REG32(0x02004004 + 8 * (hart))
#define CLINT_MTIME REG32(0x0200bff8)
#define CLINT_MTIME_HIGH REG32(0x0200bffc)

#define PLIC_PRIORITY(source) REG32(0x0c000000 + 4 * (source))
#define PLIC_PENDING REG32(0x0c001000)
#define PLIC_ENABLE REG32(0x0c002000)
#define PLIC_THRESHOLD REG32(0x0c200000)
#define PLIC_CLAIM REG32(0x0c200004)
enum { UART_SOURCE = 10, DMA_SOURCE = 12 };

#define UART_DATA REG8(0x10000000)
#define UART_IER REG8(0x10000001)
#define UART_IIR REG8(0x10000002)
#define UART_LSR REG8(0x10000005)
enum { UART_ON_DATA = 1, UART_ON_EMPTY = 2, UART_HAS_DATA = 0x01, UART_IS_EMPTY = 0x20 };

#define DMA_FROM REG32(0x10010000)
#define DMA_TO REG32(0x10010004)
#define DMA_LENGTH REG32(0x10010008)
#define DMA_CONTROL REG32(0x1001000c)
#define DMA_STATUS REG32(0x10010010)
enum { DMA_START = 1, DMA_INTERRUPT = 2, DMA_DONE = 2, DMA_FAILED = 4 };

#define CSR_READ(name)                                                                             \
    ({                                                                                             \
        uint32_t value_;                                                                           \
        __asm__ volatile("csrr %0, " #name : "=r"(value_));                                        \
        value_;                                                                                    \
    })
#define CSR_WRITE(name, value) __asm__ volatile("csrw " #name ", %0" ::"r"(value) : "memory")
#define CSR_SET(name, bits) __asm__ volatile("csrs " #name ", %0" ::"r"(bits) : "memory")
#define CSR_CLEAR(name, bits) __asm__ volatile("csrc " #name ", %0" ::"r"(bits) : "memory")
enum { MSTATUS_MIE = 1 << 3, SOFTWARE_IRQ = 3, TIMER_IRQ = 7, EXTERNAL_IRQ = 11 };
#define INTERRUPT 0x80000000u

// Knows %s, %u, and %x for eight digits.
void print(const char* format, ...);
_Noreturn void exit(int status);
void* memcpy(void* to, const void* from, size_t count);
void* memset(void* to, int byte, size_t count);

// Firmware may define this, and return whether it dealt with the trap. Any other trap is fatal.
int handle_trap(uint32_t cause);
// Makes a trap handler return to the instruction after the one that trapped.
void skip_instruction(void);
// Sleeps until a handler has raised `counter` to `goal`.
void sleep_until(const volatile uint32_t* counter, uint32_t goal);
