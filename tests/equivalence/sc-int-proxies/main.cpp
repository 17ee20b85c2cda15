// The proxies for bits and ranges of sc_int and sc_uint: read at once, kept, passed on, written
// through, and out of range.
#include <iostream>
#include <systemc>
using namespace sc_core;
using namespace sc_dt;

[[gnu::noinline]] void flip(sc_uint_subref& field) { field = ~field.to_uint(); }

struct Top : sc_module {
    sc_uint<32> word = 0x12345678;
    sc_int<20> number = -12345;
    sc_uint_subref* kept = nullptr;
    unsigned digest = 0;
    SC_CTOR(Top) { SC_THREAD(run); }

    [[gnu::noinline]] unsigned decode(int top) const {
        return word.range(6, 0) + word[7] + number.range(top, 3) + number[top];
    }

    void run() {
        for (int i = 0; i < 2000; ++i) {
            try {
                digest = digest * 31 + decode(4 + i % 18);
            } catch (const sc_report& error) {
                digest += std::string(error.get_msg()).size();
            }
            kept = &word.range(11 + i % 5, 4);
            digest += word.range(31, 25);
            flip(word.range(19, 12));
            wait(1, SC_NS);
            *kept = digest;
            number[i % 20] = word[i % 32];
            (word.range(3, 0), word.range(31, 28)) = i;
        }
        std::cout << digest << ' ' << word << ' ' << number << '\n';
    }
};

int sc_main(int, char*[]) {
    Top top("top");
    sc_start();
    return 0;
}
