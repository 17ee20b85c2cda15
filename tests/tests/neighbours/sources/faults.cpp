// Plants, late in the run, the fault that the variable FAULT names.
#include "chores.h"
#include <climits>
#include <cstdlib>
#include <cstring>
#include <pthread.h>

[[gnu::used]] static int shared;

struct Chore {
    const char* fault = std::getenv("FAULT");
    volatile int* cells = new int[4];

    ~Chore() { delete[] cells; }

    bool is(const char* name) const { return fault && std::strcmp(fault, name) == 0; }

    unsigned operator()(unsigned value) {
        if (value != 900) return value;
        int number = value;
        if (is("heap")) cells[number - 896] = 1;
        if (is("integer")) cells[0] = INT_MAX - 899 + number;
        if (is("unset") && cells[1] == 7) std::abort();
        if (is("leak")) cells = new int[4];
        if (is("race")) {
            pthread_t threads[2];
            auto write = [](void*) -> void* { return ++shared, nullptr; };
            for (pthread_t& thread : threads) pthread_create(&thread, nullptr, write, nullptr);
            for (pthread_t thread : threads) pthread_join(thread, nullptr);
        }
        return value;
    }
};

Device* make_device() { return new Busy<Chore>; }
