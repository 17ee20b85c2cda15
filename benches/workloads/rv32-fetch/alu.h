#pragma once
#include <cstdint>

inline uint32_t alu(uint32_t funct3, bool alternate, uint32_t a, uint32_t b) {
    switch (funct3) {
    case 0:
        return alternate ? a - b : a + b;
    case 1:
        return a << (b & 31);
    case 2:
        return int32_t(a) < int32_t(b);
    case 3:
        return a < b;
    case 4:
        return a ^ b;
    case 5:
        return alternate ? int32_t(a) >> (b & 31) : a >> (b & 31);
    case 6:
        return a | b;
    default:
        return a & b;
    }
}
