// Sleeps through five of the timer's interrupts, and times them by the CLINT.
#include "board.h"

#define TIMER_PERIOD REG32(0x10030000)
#define TIMER_COUNT REG32(0x10030004)
#define TIMER_STATUS REG32(0x10030008)
enum { TIMER_SOURCE = 5, MTIME_TICKS_PER_MICROSECOND = 10 };

static volatile uint32_t interrupts;

int handle_trap(uint32_t cause) {
    if (cause != (INTERRUPT | EXTERNAL_IRQ)) return 0;
    uint32_t source = PLIC_CLAIM;
    TIMER_STATUS = 1;
    ++interrupts;
    PLIC_CLAIM = source;
    return source == TIMER_SOURCE;
}

int main(void) {
    PLIC_PRIORITY(TIMER_SOURCE) = 1;
    PLIC_ENABLE = 1 << TIMER_SOURCE;
    CSR_WRITE(mie, 1 << EXTERNAL_IRQ);

    uint32_t started = CLINT_MTIME;
    TIMER_PERIOD = 200;
    sleep_until(&interrupts, 5);
    uint32_t microseconds = (CLINT_MTIME - started) / MTIME_TICKS_PER_MICROSECOND;
    print("%u interrupts in %u us, and %u ticks to the next\n", interrupts, microseconds,
          TIMER_COUNT);
    return 0;
}
