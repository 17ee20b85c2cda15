// Uses each device of the system, then sorts and checksums for ROUNDS rounds under a timer tick.
// It also runs on QEMU's virt machine, where only the lines that start with "dma" and "time"
// differ.
#include "board.h"

#ifndef ROUNDS
#define ROUNDS 8
#endif

enum { WORDS = 2048, TICK = 10000, LOAD_FAULT = 5, ENVIRONMENT_CALL = 11 };

static volatile uint32_t ticks, software_interrupts, calls, messages_sent, copies, dma_status;
static volatile int is_probing, has_dma = 1;
static const char* volatile outgoing;
static uint32_t original[WORDS], sorted[WORDS];

static void set_alarm(void) {
    uint32_t high, low;
    do {
        high = CLINT_MTIME_HIGH;
        low = CLINT_MTIME;
    } while (high != CLINT_MTIME_HIGH);
    uint64_t due = ((uint64_t)high << 32 | low) + TICK;
    CLINT_MTIMECMP_HIGH(0) = UINT32_MAX;
    CLINT_MTIMECMP(0) = due;
    CLINT_MTIMECMP_HIGH(0) = due >> 32;
}

static void serve_device(void) {
    uint32_t source = PLIC_CLAIM;
    if (source == DMA_SOURCE) {
        dma_status = DMA_STATUS;
        DMA_STATUS = DMA_DONE | DMA_FAILED;
        ++copies;
    } else if (source == UART_SOURCE && outgoing && *outgoing) {
        UART_DATA = *outgoing++;
    } else if (source == UART_SOURCE && outgoing) {
        UART_IER = 0;
        outgoing = NULL;
        ++messages_sent;
    }
    PLIC_CLAIM = source;
}

int handle_trap(uint32_t cause) {
    if (cause == (INTERRUPT | TIMER_IRQ)) {
        ++ticks;
        set_alarm();
    } else if (cause == (INTERRUPT | SOFTWARE_IRQ)) {
        ++software_interrupts;
        CLINT_MSIP(0) = 0;
    } else if (cause == (INTERRUPT | EXTERNAL_IRQ)) {
        serve_device();
    } else if (cause == ENVIRONMENT_CALL) {
        ++calls;
        skip_instruction();
    } else if (cause == LOAD_FAULT && is_probing) {
        has_dma = 0;
        skip_instruction();
    } else {
        return 0;
    }
    return 1;
}

static void copy(uint32_t* to, const uint32_t* from, uint32_t bytes) {
    if (!has_dma) {
        memcpy(to, from, bytes);
        return;
    }
    uint32_t goal = copies + 1;
    __asm__ volatile("fence" ::: "memory");
    DMA_FROM = (uint32_t)from;
    DMA_TO = (uint32_t)to;
    DMA_LENGTH = bytes;
    DMA_CONTROL = DMA_START | DMA_INTERRUPT;
    sleep_until(&copies, goal);
    if (dma_status & DMA_FAILED) exit(2);
}

static void shell_sort(uint32_t* words) {
    for (uint32_t gap = 1093; gap > 0; gap /= 3) {
        for (uint32_t i = gap; i < WORDS; ++i) {
            uint32_t word = words[i], j = i;
            for (; j >= gap && words[j - gap] > word; j -= gap) words[j] = words[j - gap];
            words[j] = word;
        }
    }
}

static uint32_t work(void) {
    uint32_t random = 1, checksum = 0;
    for (uint32_t round = 0; round < ROUNDS; ++round) {
        for (uint32_t i = 0; i < WORDS; ++i) original[i] = random = random * 1664525 + 1013904223;
        copy(sorted, original, sizeof sorted);
        shell_sort(sorted);
        for (uint32_t i = 0; i < WORDS; ++i) checksum = checksum * 31 + sorted[i] % (i + 1);
    }
    return checksum;
}

int main(void) {
    print("hart %u is up\n", CSR_READ(mhartid));
    PLIC_PRIORITY(UART_SOURCE) = 1;
    PLIC_PRIORITY(DMA_SOURCE) = 2;
    PLIC_ENABLE = 1 << UART_SOURCE | 1 << DMA_SOURCE;
    set_alarm();
    CSR_WRITE(mie, 1 << SOFTWARE_IRQ | 1 << TIMER_IRQ | 1 << EXTERNAL_IRQ);

    __asm__ volatile("ecall" ::: "memory");
    CLINT_MSIP(0) = 1;
    sleep_until(&software_interrupts, 1);
    print("traps: %u ecall, %u software interrupt\n", calls, software_interrupts);

    outgoing = "uart: this line is sent by the interrupt handler\n";
    UART_IER = UART_ON_EMPTY;
    sleep_until(&messages_sent, 1);

    sleep_until(&ticks, 3);
    print("clint: slept through three ticks\n");

    is_probing = 1;
    (void)DMA_STATUS;
    is_probing = 0;
    print("sort: %u rounds of %u words, checksum %x\n", ROUNDS, WORDS, work());
    print(has_dma ? "dma: %u copies\n" : "dma: absent, so the core copied\n", copies);
    print("time: %u ticks, %u instructions, mtime %u\n", ticks, CSR_READ(minstret), CLINT_MTIME);
    return 0;
}
