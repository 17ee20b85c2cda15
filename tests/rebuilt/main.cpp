// A hot thread that depends on each of the other files, and a cold module. `tests/rebuilds.rs`
// edits them all.
#include "parts.h"
#include <cstdio>
#include <systemc>

using namespace sc_core;

struct Hot : sc_module {
    Shape* shape = make_shape();
    unsigned word = 1;

    SC_CTOR(Hot) { SC_THREAD(run); }

    void run() {
        unsigned sum = 1;
        for (unsigned round = 0; round < 400000; ++round) {
            sum = mix(sum, round) + weights[1] + shape->area(round) + peek(&word);
            if (auto* coloured = dynamic_cast<Coloured*>(shape)) sum += coloured->colour;
            first += sum;
            second ^= first;
            scratch[7] = sum;
            biased[0][biases[0] + 7] += 1;
            biased[1][biases[1] + 7] += 2;
            biased[2][biases[2] + 7] += 3;
            biased[3][biases[3] + (round & 1) + 7] += 4;
            sum += scratch[7];
            try {
                if (round % 1000 == 0) shape->check(round);
                if (round == 399999) audit(round);
            } catch (int number) {
                sum += number;
            }
            wait(1, SC_NS);
        }
        std::printf("%u %u %u at %s\n", sum, first, second, sc_time_stamp().to_string().c_str());
    }
};

struct Cold : sc_module {
    SC_CTOR(Cold) { SC_METHOD(start); }

    void start() {
        greet();
        std::printf("cold %d\n", 1);
    }
};

int sc_main(int, char*[]) {
    Hot hot("hot");
    Cold cold("cold");
    sc_start();
    return 0;
}

void pause_thread() { wait(3, SC_NS); }
