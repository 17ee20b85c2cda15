// Checks the CRC unit against the standard check value, then times a longer message.
#include "board.h"

#define CRC_DATA REG32(0x10020000)
#define CRC_RESULT REG32(0x10020004)

int main(void) {
    for (const char* next = "123456789"; *next; ++next) CRC_DATA = *next;
    uint32_t check = CRC_RESULT;
    print("crc of \"123456789\": %x\n", check);

    uint32_t started = CLINT_MTIME;
    CRC_RESULT = 0;
    for (uint32_t i = 0; i < 100000; ++i) CRC_DATA = i * i;
    print("crc of 100000 bytes: %x in %u ticks\n", CRC_RESULT, CLINT_MTIME - started);
    return check != 0xcbf43926;
}
