// What one expression gave, and the code without bitcode that surrounds it.
#pragma once

#include <cstdint>

using Word = std::uint64_t;

struct Result {
    unsigned size = 0;
    Word words[128] = {};

    void add(Word word) { words[size++] = word; }
    // Adds a hash of `text`.
    void add_text(const char* text);
    void print(const char* label, int round) const;
};

// These are generated, in a unit of their own so that the native compiler cannot fold them.
extern const char* const labels[];
extern const Word table[];
extern const Word other_table[];

// A copy that Tweto does not see, so it still watches `to`.
void copy_words(volatile Word* to, const Word* from, unsigned count);

// Sets the rounding mode, and whether denormals are taken for zero.
void set_float_mode(int rounding, bool flushes);
