// Remainders of sums and counters, with operands on every side of the shortcut for hot code.
#include <climits>
#include <cstdio>
#include <systemc>

volatile int starts[] = {0, 1, 6, 7, 13, 14, -1, -7, -15, INT_MAX - 9, INT_MIN + 1, 1 << 30};
volatile int sizes[] = {1, 2, 7, -7, -2, INT_MAX, INT_MIN, (1 << 30) + 1, 1 << 29};

SC_MODULE(Top){SC_CTOR(Top){SC_THREAD(run);
}

void run() {
    for (int start : starts)
        for (int size : sizes) {
            unsigned long hash = 0;
            for (int step = 0; step < 9; ++step)
                hash = (hash * 31 + (start + step) % size) * 31 +
                       unsigned(start + step) % unsigned(size);
            for (unsigned counter = 0; counter < 20; ++counter)
                hash = hash * 31 + counter % unsigned(size);
            // This one wraps round, and starts from zero again.
            const unsigned char divisor = size | 1;
            for (unsigned long counter = 0; counter < 600u + start % 2; ++counter)
                hash = hash * 31 + static_cast<unsigned char>(counter) % divisor;
            std::printf("%d %d %lx\n", start, size, hash);
        }
}
}
;

int sc_main(int, char**) {
    Top top("top");
    sc_core::sc_start();
    return 0;
}
