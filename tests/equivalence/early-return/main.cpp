// Functions that stay native but have an early return. What comes before that return runs twice on
// the other path, so it must have no effect, and arguments must arrive as they were passed.
#include "logger.h"
#include <cstdio>
#include <iostream>
#include <sstream>
#include <systemc>
using namespace sc_core;

template <class... Values> [[gnu::always_inline]] inline void say(Sink* sink, Values... values) {
    std::ostringstream line;
    ((line << values << ' ' << std::to_string(sizeof values) << ' '), ...);
    (sink ? *sink : open_sink()).write(line.str());
}

struct Logger {
    Switches switches;
    Sink* sink = nullptr;
    int level = 5;
    unsigned calls = 0;

    void by_value(Place place, signed char severity, const unsigned& value) {
        if (severity < level && !switches.enabled()) return;
        say(sink, place.file, place.line, place.column, int(severity), value);
    }

    void changing_its_copy(Place place) {
        place.line += 100;
        if (!switches.enabled()) return;
        say(sink, place.file, place.line, place.column, level, calls);
    }

    void counting(unsigned value) {
        ++calls;
        if (value % 5 != 0) return;
        say(sink, "counting", value, calls, level, switches.questions);
    }

    // Each instance starts by formatting, so most of them stay native.
    template <class T> void printing(T value) {
        if (!switches.enabled()) return;
        std::printf("%zu bytes, call %u\n", sizeof value, calls);
        ++calls;
        say(sink, "printing", value, calls, level, switches.questions);
    }

    short asking(unsigned value) {
        if (!switches.counted()) return -1;
        say(sink, "asking", value, calls, level, switches.questions);
        return -2;
    }

    short answering(unsigned value) {
        if (!switches.enabled()) return -3;
        say(sink, "answering", value, calls, level, switches.questions);
        if (value % 2) throw value;
        return -4;
    }
};

struct Top : sc_module {
    Logger logger;
    long sum = 0;
    SC_CTOR(Top) {
        SC_THREAD(run);
        SC_METHOD(once);
    }
    void step(unsigned i) {
        logger.by_value({"here", 1, i}, i % 9 - 3, i);
        logger.changing_its_copy({"there", 2, i});
        logger.counting(i);
        logger.printing(i), logger.printing(sum), logger.printing(i * 0.5), logger.printing("text");
        sum += logger.asking(i);
        try {
            sum += logger.answering(i);
        } catch (unsigned value) {
            sum += value;
        }
    }
    void once() { step(1000); }
    void run() {
        for (unsigned i = 0; i < 60; ++i) {
            logger.switches.is_on = i / 10 % 3 == 2;
            step(i);
            wait(1, SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start();
    std::cout << top.sum << '\n';
    return 0;
}
