// Vectors and big integers whose digits may move into a local, and ones whose digits must not: they
// are too wide, outlive their round of a loop, or are handed to other code.
#include <cstdio>
#include <memory>
#include <systemc>
using namespace sc_core;
using namespace sc_dt;

void (*volatile show)(const sc_bv_base&) = [](const sc_bv_base& vector) {
    std::puts(vector.to_string().c_str());
};

struct Top : sc_module {
    sc_signal<sc_lv<40>> wire{"wire"};
    std::vector<sc_bv<36>> kept;
    std::uint64_t hash = 1;

    SC_CTOR(Top) { SC_THREAD(run); }

    void mix(std::uint64_t value) { hash = hash * 6364136223846793005 + value + (hash >> 40); }

    void of_any_width(int width) {
        sc_bv_base bits(width);
        bits = hash;
        sc_lv_base logics(bits);
        logics.range(width - 1, width / 2) = ~bits.range(width - 1 - width / 2, 0);
        mix(logics.to_uint() + logics.xor_reduce() + (bits == 5));
        sc_unsigned number(width);
        number = hash;
        mix((((number << width % 50) ^ (hash >> 3)) + number).to_uint64() + (number | 9u).length());
    }

    void across_a_wait() {
        sc_bv<48> before = hash;
        wire.write(before.range(0, 39));
        wait(1, SC_NS);
        if (hash % 7 == 0) throw before.to_uint();
        sc_uint<20> narrow;
        narrow = before;
        mix(narrow + wire.read().range(39, 8).to_uint());
    }

    void run() {
        std::unique_ptr<sc_bv<64>> previous;
        for (int round = 0; round < 400; ++round) {
            of_any_width(1 + round * 7 % 1100);
            try {
                across_a_wait();
            } catch (unsigned value) {
                mix(value);
            }
            auto current = std::make_unique<sc_bv<64>>(hash);
            if (previous) mix((*previous ^ *current).to_uint());
            previous = std::move(current);
            const sc_bv<36> value = hash;
            if (round % 100 == 99) show(value), kept.push_back(value);
        }
        for (const auto& value : kept) show(value);
        std::printf("%lx\n", hash);

        // Each of these reports something.
        mix(sc_lv<8>("0101XZ01").to_uint());
        const sc_bv<8> ones = sc_lv<8>("0101XZ01");
        show(ones);
        for (int attempt = 0; attempt < 3; ++attempt) try {
                const volatile int none = 0;
                if (attempt == 0) mix(sc_bv_base(int{none}).length());
                if (attempt == 1) mix(sc_unsigned(int{none}).length());
                if (attempt == 2) mix(ones.range(8 + none, 1).to_uint());
            } catch (const sc_report& report) {
                std::puts(report.what());
            }
    }
};

int sc_main(int, char**) {
    Top top("top");
    sc_start();
    return 0;
}
