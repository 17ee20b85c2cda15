// One store in a hot loop writes data, except at a late iteration, when it lands on the routes.
// Nothing else happens at that iteration, so only the test of that store can notice.
#include <systemc>
#include <cstddef>
#include <cstring>
#include <iostream>
using namespace sc_core;

// The same value, but known only at run time.
template <class T> T hide(T value) {
    volatile T copy = value;
    return copy;
}

// The routes lie between two data areas of one array.
constexpr size_t routes = 64, route_count = 4, words = 128;

struct RunTimePointer {
    unsigned* target;
    explicit RunTimePointer(unsigned* file) : target(hide(file + routes + 2)) {}
    void store(unsigned* file, unsigned i, bool strays) { *(strays ? target : file) = i; }
};

// Only its last byte, or only its first, is in the routes.
template <size_t stray_offset> struct Straddle {
    unsigned char *usual, *target;
    explicit Straddle(unsigned* file)
        : usual(hide(reinterpret_cast<unsigned char*>(file))), target(usual + stray_offset) {}
    void store(unsigned*, unsigned i, bool strays) {
        const uint64_t value = 0x7700000000000077 | uint64_t(i) << 8;
        std::memcpy(strays ? target : usual + i % 13, &value, 8);
    }
};

struct LongCopy {
    unsigned char source[words * 4];
    size_t stray_length = hide(routes * 4 - 3);
    explicit LongCopy(unsigned*) { std::memset(source, hide(0x5a), sizeof source); }
    void store(unsigned* file, unsigned i, bool strays) {
        std::memcpy(file + 1, source, strays ? stray_length : i % 16);
    }
};

// Runs up from the lower data area, or down from the upper one.
template <size_t start, ptrdiff_t stray_index> struct LongIndex {
    ptrdiff_t far = hide(stray_index);
    explicit LongIndex(unsigned*) {}
    void store(unsigned* file, unsigned i, bool strays) {
        (file + start)[strays ? far : ptrdiff_t(i % 8)] = i;
    }
};

template <class Writer> struct Cpu : sc_module {
    unsigned file[words] = {};
    SC_CTOR(Cpu) {
        for (unsigned i = 0; i < route_count; ++i) file[routes + i] = 1000 * (i + 1);
        SC_THREAD(run);
    }
    unsigned route(unsigned address) const {
        if (address < file[routes]) return address * 3;
        if (address < file[routes + 1]) return address ^ 0x55;
        if (address < file[routes + 2]) return address + 77;
        return address < file[routes + 3] ? address * 5 : 1;
    }
    void run() {
        Writer writer(file);
        unsigned hash = 0;
        for (unsigned i = 1; i <= 200000; ++i) {
            hash = hash * 31 + route(i * 617 % 5000);
            writer.store(file, i, i == 150123);
            hash = hash * 31 + route(i * 389 % 5000);
            if (i % 1000 == 0) wait(1, SC_US);
        }
        std::cout << name() << ' ' << hash << ' ' << file[0] << ' ' << file[1] << '\n';
    }
};

int sc_main(int, char*[]) {
    Cpu<RunTimePointer> pointer("pointer");
    Cpu<Straddle<routes * 4 - 7>> straddle_start("straddle_start");
    Cpu<Straddle<(routes + route_count) * 4 - 1>> straddle_end("straddle_end");
    Cpu<LongCopy> copy("copy");
    Cpu<LongIndex<0, routes + 1>> index_up("index_up");
    Cpu<LongIndex<routes + route_count, -2>> index_down("index_down");
    sc_start();
    return 0;
}
