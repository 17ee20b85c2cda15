#pragma once
#include <string>

// Its members are in a library without bitcode. Only the first is a getter.
struct Switches {
    bool is_on = false;
    unsigned questions = 0;
    bool enabled() const;
    bool counted();
};

struct Place {
    const char* file;
    long line, column;
};

struct Sink {
    virtual ~Sink() = default;
    virtual void write(const std::string& line) = 0;
};

Sink& open_sink();
