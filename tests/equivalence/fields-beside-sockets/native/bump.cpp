#include <cstddef>

void bump(unsigned long* words, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) words[i] += i + 1;
}
