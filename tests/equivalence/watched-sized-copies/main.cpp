// A copy whose size is known only at run time reaches a watched word from below, though it starts
// far enough away that a copy of one word would not.
#include <cstdio>
#include <cstring>
#include <systemc>
using namespace sc_core;

struct Table {
    unsigned char bytes[32];
    unsigned limit;
};

Table table{{}, 61};

volatile unsigned long_copy = 20, short_copy = 4;

struct Worker : sc_module {
    // Set late, so that the optimiser cannot guess what is written.
    unsigned char* volatile place = nullptr;
    unsigned cells[64] = {}, sum = 0;
    SC_CTOR(Worker) { SC_THREAD(run); }

    void run() {
        const unsigned sizes[] = {short_copy, long_copy};
        place = reinterpret_cast<unsigned char*>(&table) + 16;
        unsigned char* target = place;
        unsigned source[5] = {0, 0, 0, 0, 7};
        for (unsigned round = 0; round < 200000; ++round) {
            source[0] = round;
            std::memcpy(target, source, sizes[round == 150000]);
            unsigned& cell = cells[round * 3 % table.limit];
            cell = cell * 5 + round;
            sum = sum * 31 + cell + cells[sum % table.limit];
            if (round % 200 == 0) wait(1, SC_NS);
        }
    }
};

int sc_main(int, char**) {
    Worker worker("worker");
    sc_start();
    std::printf("%08x %u\n", worker.sum, table.limit);
    return 0;
}
