#include "logger.h"
#include <iostream>

bool Switches::enabled() const { return is_on; }
bool Switches::counted() { return ++questions % 7 == 0; }

Sink& open_sink() {
    static struct : Sink {
        void write(const std::string& line) override { std::cout << line << '\n'; }
    } sink;
    return sink;
}
