// What the checks of all helpers share.
#pragma once
#include <iostream>
#include <random>

inline std::mt19937_64 random_bits(1);
inline unsigned checks, failures;

inline void expect(bool holds, const char* what) {
    ++checks;
    if (!holds && ++failures < 20) std::cout << "differs: " << what << '\n';
}
#define EXPECT(condition) expect(condition, #condition)
