// Proxies and vectors that live longer than their expression, or change their class in place.
#include <cstdio>
#include <cstring>
#include <deque>
#include <systemc>
#include <variant>
using namespace sc_core;
using namespace sc_dt;

struct Narrow {
    sc_lv<8> bits;
};

struct Wide {
    sc_lv<70> bits;
};

struct Counters {
    sc_uint<4> small;
};

struct Keeper : sc_module {
    sc_uint<32> word = 0x12345678;
    sc_int<20> other = -5;
    sc_uint_subref* kept = nullptr;
    std::variant<Narrow, Wide> either;
    sc_bv_base resized{8};
    Counters cleared;
    std::deque<sc_bv<40>> queue;
    unsigned long long sum = 0;

    SC_CTOR(Keeper) { SC_THREAD(run); }

    void add(unsigned long long number) { sum = sum * 31 + number; }
    [[gnu::noinline]] sc_concatref& ends() { return (word.range(31, 28), word.range(3, 0)); }
    [[gnu::noinline]] void keep(sc_uint_subref& range) { kept = &range; }

    void proxies(int round) {
        if (kept) add(*kept);
        keep(word.range(round % 16 + 8, round % 8));
        ends() = round;

        const sc_uint_subref* earlier = &word.range(1, 0);
        sc_uint_bitref* bits[4];
        for (int step = 0; step < 4 + round % 3; ++step) {
            const sc_uint_subref& now = word.range(5 * step + 4, 5 * step);
            add(*earlier * 64 + now);
            earlier = &now;
            bits[step % 4] = &word[step + round % 20];
        }
        for (sc_uint_bitref* bit : bits) add(*bit);

        sc_concatref& both = (word.range(15, 4), other.range(9, 0), word[31]);
        wait(1, SC_NS);
        both = -3 * round;
        add((other, round % 2 == 0, word).to_uint64());
    }

    void vectors(int round) {
        if (round % 2)
            either = Wide{round};
        else
            either = Narrow{round};
        std::visit(
            [&](auto& it) { it.bits = ~it.bits, add(it.bits.length() + (it.bits >> 3).to_uint()); },
            either);

        resized.~sc_bv_base();
        new (&resized) sc_bv_base(true, 1 + round % 90);
        add(resized.xor_reduce() + resized.length());

        queue.push_back((sc_bv<8>(round), sc_bv<32>(word)));
        if (queue.size() > 20) add(queue.front().to_uint64()), queue.pop_front();
    }

    void run() {
        std::memset(static_cast<void*>(&cleared), 0, sizeof cleared);
        for (int round = 0; round < 3000; ++round) {
            word = word * 1664525 + 1013904223;
            proxies(round);
            vectors(round);
            add(cleared.small = round);
        }
        std::printf("%llx\n", sum);
    }
};

int sc_main(int, char*[]) {
    Keeper keeper("keeper");
    sc_start();
    return 0;
}
