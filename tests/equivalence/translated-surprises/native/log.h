#pragma once

// Its functions have no bitcode.
struct Log {
    int level = 0;
    unsigned short own_weight = 0;
    bool is_on() const;
    unsigned short weight() const;
};
