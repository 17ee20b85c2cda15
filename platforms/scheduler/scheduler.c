// A shell and two workers that never yield. The timer takes the core from one to the next.
#include "board.h"
#include <stdatomic.h>

enum { TASKS = 3, STACK_WORDS = 256, SLICE_TICKS = 2000, A0 = 10 };

// What switch.S leaves on a task's stack.
struct frame {
    uint32_t registers[32];
};
void switch_task(void);

// Task 0 is the shell, which keeps the stack that it started on.
static _Alignas(16) uint32_t stacks[TASKS][STACK_WORDS];
static struct frame* saved[TASKS];
static uint32_t running;

static volatile uint32_t counts[TASKS];
static atomic_uint total;

// The low half of the timer lasts for seven minutes, which is enough here.
static void start_slice(void) { CLINT_MTIMECMP(0) = CLINT_MTIME + SLICE_TICKS; }

struct frame* schedule(struct frame* frame) {
    if (CSR_READ(mcause) != (INTERRUPT | TIMER_IRQ)) {
        print("unexpected trap in task %u: mcause %x\n", running, CSR_READ(mcause));
        exit(1);
    }
    start_slice();
    saved[running] = frame;
    running = (running + 1) % TASKS;
    return saved[running];
}

static void work(uint32_t task) {
    for (;; ++counts[task]) atomic_fetch_add(&total, 1);
}

static void create(uint32_t task, void (*function)(uint32_t)) {
    saved[task] = (struct frame*)&stacks[task][STACK_WORDS] - 1;
    saved[task]->registers[0] = (uint32_t)function;
    saved[task]->registers[A0] = task;
}

static void read_line(char* line, uint32_t size) {
    uint32_t length = 0;
    for (;;) {
        while (!(UART_LSR & UART_HAS_DATA)) {
        }
        char typed = UART_DATA;
        UART_DATA = typed;
        if (typed == '\n') break;
        if (length + 1 < size) line[length++] = typed;
    }
    line[length] = 0;
}

static int is_same(const char* a, const char* b) {
    while (*a && *a == *b) ++a, ++b;
    return *a == *b;
}

// Each worker may have added to the total and not yet to its own count.
static int is_total_right(void) {
    CSR_CLEAR(mstatus, MSTATUS_MIE);
    uint32_t ahead = total - counts[1] - counts[2];
    CSR_SET(mstatus, MSTATUS_MIE);
    return ahead < TASKS;
}

int main(void) {
    for (uint32_t task = 1; task < TASKS; ++task) create(task, work);
    CSR_WRITE(mtvec, switch_task);
    start_slice();
    CSR_WRITE(mie, 1 << TIMER_IRQ);
    CSR_SET(mstatus, MSTATUS_MIE);

    for (char line[16];;) {
        print("> ");
        read_line(line, sizeof line);
        if (is_same(line, "exit")) break;
        if (is_same(line, "tasks"))
            for (uint32_t task = 1; task < TASKS; ++task)
                print("worker %u has counted to %u\n", task, counts[task]);
        else if (is_same(line, "check"))
            print(is_total_right() ? "the total is right\n" : "a worker lost an update\n");
        else
            print("the commands are tasks, check and exit\n");
    }
    print("bye\n");
    return 0;
}
