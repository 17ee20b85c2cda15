#pragma once

struct Worker {
    unsigned state = 1;
    virtual unsigned next(unsigned value) = 0;
    virtual unsigned twice(unsigned value) { return next(next(value)); }
    virtual ~Worker() = default;

    [[gnu::noinline]] void run() {
        for (int round = 0; round < 20000; ++round) state = next(state) + (state >> 5);
    }
};

// Built by g++, so that Tweto sees neither the destructor nor the pointer's source.
Worker* replace(Worker* old, Worker* (*make)(void*));
Worker* same(Worker* worker);
