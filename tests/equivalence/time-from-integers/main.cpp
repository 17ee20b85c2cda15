// Times made from integers of each width, at the ends of their ranges and in every unit.
#include <cstdint>
#include <cstdio>
#include <limits>
#include <systemc>
using namespace sc_core;

struct Converter : sc_module {
    SC_CTOR(Converter) { SC_THREAD(run); }

    template <class Count> static void convert() {
        using Limits = std::numeric_limits<Count>;
        static volatile Count counts[] = {Limits::min(), Count(-1), 0, 1, 7, Limits::max()};
        for (Count count : counts) {
            const sc_time times[] = {sc_time(count, SC_FS),       sc_time(count, SC_PS),
                                     sc_time(count, SC_NS),       sc_time(count, SC_MS),
                                     sc_time(count + 5.0, SC_NS), sc_time(count * -3.0, SC_PS),
                                     sc_time(count * 0.5, SC_PS), sc_time(count + 0.5, SC_PS)};
            for (const sc_time& time : times) std::printf("%llx ", time.value());
            std::puts("");
        }
    }

    void run() {
        convert<int8_t>();
        convert<uint16_t>();
        convert<int32_t>();
        convert<uint32_t>();
        convert<int64_t>();
        convert<uint64_t>();
    }
};

int sc_main(int, char*[]) {
    Converter converter("converter");
    sc_start();
    return 0;
}
