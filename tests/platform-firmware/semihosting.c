// A shell of semihosting calls: reads a command from the console, and prints what the host answers.
#include "board.h"

enum { OPEN = 1, CLOSE, WRITEC, WRITE0, WRITE, READ, READC, ISTTY = 9, SEEK, FLEN = 12 };
enum { REMOVE = 14, RENAME, CLOCK, TIME, SYSTEM, ERRNO, EXIT = 0x18, EXIT_EXTENDED = 0x20 };
enum { ELAPSED = 0x30, TICKFREQ, MODE_READ = 0, MODE_WRITE = 4, MODE_APPEND = 8 };

__attribute__((naked, noinline, aligned(16))) static int
host(__attribute__((unused)) int operation, __attribute__((unused)) const void* block) {
    __asm__(
        ".option push\n.option norvc\nslli x0, x0, 31\nebreak\nsrai x0, x0, 7\nret\n.option pop");
}
#define CALL(operation, ...) host(operation, (uint32_t[]){__VA_ARGS__})

static void show(int result) {
    if (result < 0)
        print("error %u\n", host(ERRNO, 0));
    else
        print("%u\n", result);
}

static void copy_out(uint32_t path, uint32_t length) {
    char text[32] = {0};
    int file = CALL(OPEN, path, MODE_READ, length);
    if (file < 0) return show(file);
    CALL(SEEK, file, 1);
    int unread = CALL(READ, file, (uint32_t)text, sizeof text - 1);
    print("%u bytes, %u unread, terminal %u: ", CALL(FLEN, file), unread, CALL(ISTTY, file));
    host(WRITE0, text);
    host(WRITEC, "\n");
    CALL(CLOSE, file);
}

static void store(uint32_t path, uint32_t length, int mode) {
    int file = CALL(OPEN, path, mode, length);
    show(file < 0 ? file : CALL(WRITE, file, (uint32_t)"guest", 5) + CALL(CLOSE, file));
}

static void show_clocks(void) {
    uint64_t elapsed = 0;
    CLINT_MTIMECMP(0) = 25000000;
    CSR_WRITE(mie, 1 << TIMER_IRQ);
    __asm__ volatile("wfi");
    host(ELAPSED, &elapsed);
    print("%u s, %u cs, %u of %u\n", host(TIME, 0), host(CLOCK, 0), (uint32_t)elapsed,
          host(TICKFREQ, 0));
}

// A line is a letter and then its argument.
int main(void) {
    for (int command; (command = host(READC, 0)) >= 0;) {
        char line[256];
        uint32_t path = (uint32_t)line, length = sizeof line - CALL(READ, 0, path, sizeof line) - 1;
        if (command == 'r') copy_out(path, length);
        if (command == 'w' || command == 'a')
            store(path, length, command == 'w' ? MODE_WRITE : MODE_APPEND);
        if (command == 'd') show(CALL(REMOVE, path, length));
        if (command == 'm') show(CALL(RENAME, (uint32_t)"new.txt", 7, path, length));
        if (command == 's') show(CALL(SYSTEM, path, length));
        if (command == 'b') show(host(WRITE0, (void*)0x40000000));
        if (command == 'c') show_clocks();
        if (command == 'x') CALL(EXIT_EXTENDED, 0x20026, line[0] - '0');
        if (command == 'f') host(EXIT, (void*)0x20023);
    }
    host(EXIT, (void*)0x20026);
    return 9;
}
