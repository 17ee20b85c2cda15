// VCD files with every kind of value, in each kind of unit. Some come and go while the run goes on,
// and one traces delta cycles for a while. At first a lone thread waits in place.
#define SC_INCLUDE_FX
#include <cmath>
#include <cstdio>
#include <fstream>
#include <random>
#include <systemc>
using namespace sc_core;
using namespace sc_dt;

struct Grouping : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
};

struct Values {
    bool flag = false;
    char letter = 0;
    unsigned char byte = 0;
    short small = 0;
    unsigned short narrow = 0;
    int whole = 0;
    unsigned count = 0;
    long large = 0;
    uint64 huge = 0;
    double real = 0;
    sc_logic level;
    sc_int<13> negative;
    sc_uint<64> full;
    sc_uint<1> one;
    sc_bv<1> bit;
    sc_bv<70> bits;
    sc_bv<1500> wide;
    sc_lv<33> logics;
    sc_biguint<80> big;
    sc_time time;
    sc_event event;
    sc_signal<sc_bv<32>> wire{"wire"};
};

struct Top : sc_module {
    Values v;
    sc_fixed<8, 4> fixed;
    std::mt19937_64 random{1};
    sc_event crowded;

    SC_CTOR(Top) {
        SC_THREAD(run);
        SC_THREAD(keep_busy);
    }

    sc_trace_file* open(const char* name, double unit, sc_time_unit scale) {
        sc_trace_file* file = sc_create_vcd_trace_file(name);
        file->set_time_unit(unit, scale);
        int index = 0;
        auto all = [&](const auto&... value) {
            (sc_trace(file, value, "v" + std::to_string(index++)), ...);
        };
        all(v.flag, v.letter, v.byte, v.small, v.narrow, v.whole, v.count, v.large, v.huge, v.real,
            v.level, v.negative, v.full, v.one, v.bit, v.bits, v.wide, v.logics, v.big, v.time,
            v.event, v.wire);
        // Values that do not fit these widths are written as unknown.
        sc_trace(file, v.whole, "whole", 5);
        sc_trace(file, v.count, "count", 7);
        sc_trace(file, v.narrow, "narrow", 1);
        return file;
    }

    void close(sc_trace_file* file, const std::string& name) {
        sc_close_vcd_trace_file(file);
        std::ifstream text(name + ".vcd");
        std::string line;
        while (std::getline(text, line) && line != "$version") {
        }
        while (std::getline(text, line)) std::puts(line.c_str());
    }

    void change_one() {
        const uint64 bits = random() % 3 ? int64(random()) >> random() % 64 : 0;
        switch (random() % 24) {
        case 0:
            return void(v.flag = !v.flag);
        case 1:
            return void(v.letter = bits);
        case 2:
            return void(v.byte = bits);
        case 3:
            return void(v.small = bits);
        case 4:
            return void(v.narrow = bits % 3);
        case 5:
            return void(v.whole = int(bits % 48) - 24);
        case 6:
            return void(v.count = bits % 200);
        case 7:
            return void(v.large = bits);
        case 8:
            return void(v.huge = bits);
        case 9:
            return void(v.real = bits % 8 == 1 ? NAN : bits % 5 * 0.25);
        case 10:
            return void(v.level = sc_logic(int(bits % 4)));
        case 11:
            return void(v.negative = bits);
        case 12:
            return void(v.full = bits);
        case 13:
            return void(v.one = bits);
        case 14:
            return void(v.bit = bits);
        case 15:
            return void(v.bits = int64(bits));
        case 16:
            return void(v.wide[random() % 1500] = bool(bits));
        case 17:
            return void(v.logics = bits);
        case 18:
            return void(v.logics[random() % 33] = sc_logic(int(bits % 4)));
        case 19:
            return void(v.big = int64(bits));
        case 20:
            return void(v.time = sc_time_stamp());
        case 21:
            return v.event.notify();
        case 22:
            return v.wire.write(bits);
        }
    }

    void pass(int steps, double nanoseconds = 1) {
        for (int step = 0; step < steps; ++step) {
            for (int changes = random() % 4; changes != 0; --changes) change_one();
            wait(random() % 4 * nanoseconds, SC_NS);
        }
    }

    void run() {
        // A file with no values takes no work at all, until another is opened.
        sc_trace_file* empty = sc_create_vcd_trace_file("empty");
        pass(50);
        for (int round = 0; round < 2; ++round) {
            sc_trace_file *same = open("same", 1, SC_PS), *fine = open("fine", 10, SC_FS);
            pass(300);
            fine->delta_cycles(true);
            pass(30);
            fine->delta_cycles(false);
            pass(30);
            std::locale::global(std::locale(std::locale(), new Grouping));
            pass(10);
            std::locale::global(std::locale::classic());
            close(fine, "fine");

            // The kernel warns of each time that is no multiple of the unit.
            sc_trace_file* coarse = open("coarse", 1, SC_NS);
            pass(30);
            pass(6, 0.5);
            wait(sc_time::from_value(1000 - sc_time_stamp().value() % 1000));
            close(coarse, "coarse");
            sc_trace_file* unusual = open("unusual", 1, SC_PS);
            sc_trace(unusual, fixed, "fixed");
            pass(20);
            close(unusual, "unusual");
            close(same, "same");
            crowded.notify();
        }
        close(empty, "empty");
        sc_stop();
    }

    void keep_busy() {
        wait(crowded);
        for (;; wait(1, SC_NS)) ++v.count;
    }
};

int sc_main(int, char**) {
    Top top("top");
    while (sc_get_status() != SC_STOPPED) sc_start(97, SC_NS);
    return 0;
}
