// Hot output to a stream that discards it, whose buffer and state then change.
#include <iomanip>
#include <iostream>
#include <sstream>
#include <systemc>

struct Counter : std::streambuf {
    unsigned long hash = 0, limit = ~0ul;
    int overflow(int character) override {
        if (limit-- == 0) throw "full";
        return hash = hash * 31 + character, 0;
    }
} counter;
std::ostream muted(&counter);

struct Packet {
    int from;
    unsigned long to;
};

[[gnu::noinline]] std::ostream& operator<<(std::ostream& out, const Packet& packet) {
    return out << '[' << packet.from << " -> " << packet.to << ']';
}

SC_MODULE(Top) {
    std::stringbuf kept;
    SC_CTOR(Top) { SC_THREAD(run); }

    void change(int round) {
        if (round % 100 == 7) muted << std::setw(9);
        if (round == 300 || round == 310) muted << (round == 300 ? std::hex : std::dec);
        if (round == 400) muted.rdbuf(&kept);
        if (round == 403 || round == 510 || round == 610) muted.rdbuf(&counter);
        if (round == 500 || round == 600) counter.limit = 12;
        if (round == 600) muted.exceptions(std::ios::badbit);
    }

    void run() {
        for (int round = 0; round < 1000; ++round) {
            change(round);
            try {
                muted << "round " << round << " has " << Packet{-round, 1ul << round % 64}
                      << std::endl;
            } catch (const char* what) {
                std::cout << what << " in round " << round << '\n';
            } catch (const std::ios::failure&) {
                std::cout << "still bad in round " << round << '\n';
            }
        }
        std::cout << counter.hash << ' ' << muted.rdstate() << '\n' << kept.str();
    }
};

int sc_main(int, char**) {
    Top top("top");
    sc_core::sc_start();
    return 0;
}
