// Four readers that each fetch through a bus of their own. Each argument adds a behaviour.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <execinfo.h>
#include <systemc>
#include <unistd.h>
using namespace sc_core;

struct Readable : virtual sc_interface {
    virtual unsigned read(unsigned address) = 0;
};

struct Bus : sc_module, Readable {
    struct Window {
        unsigned base, size, value;
    };
    std::vector<Window> windows{{0, 16, 3}, {16, 16, 5}};
    explicit Bus(sc_module_name) {}
    unsigned read(unsigned address) override {
        for (const Window& window : windows)
            if (address - window.base < window.size) return window.value;
        return 0;
    }
};

// Instances of one class would share their code, which then folds no one bus.
template <int number> struct Reader : sc_module {
    sc_port<Readable> bus{"bus"};
    unsigned& hash;
    SC_HAS_PROCESS(Reader);
    Reader(sc_module_name, sc_vector<Bus>& buses, unsigned* hashes) : hash(hashes[number]) {
        bus(buses[number]);
        SC_THREAD(run);
    }
    void run() {
        for (unsigned i = 1; i <= 20000; ++i) {
            hash = hash * 31 + bus->read(i * 7 % 32);
            if (i % 1000 == 0) wait(1, SC_US);
        }
    }
};

// Sees whether the kernel's own cycle calls it, which stands in for a fault of the scheduler.
struct Spy : sc_module {
    bool has_stock_caller = false;
    SC_CTOR(Spy) { SC_METHOD(look); }
    void look() {
        void* frames[32];
        for (int index = backtrace(frames, 32); index-- > 0;) {
            Dl_info place;
            if (dladdr(frames[index], &place) && place.dli_sname)
                has_stock_caller |= std::strstr(place.dli_sname, "sc_simcontext") != nullptr;
        }
    }
};

int sc_main(int argc, char* argv[]) {
    const auto has = [&](const std::string& word) {
        return std::find(argv + 1, argv + argc, word) != argv + argc;
    };
    static unsigned hashes[4];
    sc_vector<Bus> buses("bus", 4);
    Reader<0> reader0("reader[0]", buses, hashes);
    Reader<1> reader1("reader[1]", buses, hashes);
    Reader<2> reader2("reader[2]", buses, hashes);
    Reader<3> reader3("reader[3]", buses, hashes);
    Spy spy("spy");
    sc_trace_file* trace = has("trace") ? sc_create_vcd_trace_file("waves") : nullptr;
    if (trace) sc_trace(trace, hashes[3], "hash");
    std::fputs("loading...", stderr);

    const auto started = std::chrono::steady_clock::now();
    sc_start(10, SC_US);
    if (has("remap-1")) buses[1].windows[0].size = 4;
    if (has("remap-3")) buses[3].windows[0].size = 4;
    sc_start();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
    if (trace) sc_close_vcd_trace_file(trace);
    std::fputs("done\n", stderr);

    std::puts("results");
    if (!has("quiet"))
        for (unsigned hash : hashes) std::printf("hash %u\n", hash);
    if (has("clock"))
        std::printf("host time %lld\n", (long long)started.time_since_epoch().count());
    if (has("seconds")) std::printf("host time %lld\n", (long long)std::time(nullptr));
    if (has("stopwatch")) std::printf("took %f s\n", taken.count());
    if (has("spy")) std::printf("stock caller %d\n", spy.has_stock_caller);
    if (has("head"))
        for (int byte, left = 300'000; left-- && (byte = std::getchar()) != EOF;)
            std::putchar(byte);
    if (has("append")) {
        std::FILE* log = std::fopen("log.txt", "a");
        std::fputs("one more run\n", log);
        std::fclose(log);
    }
    if (has("binary")) {
        for (unsigned i = 0; i < 3'000'000; ++i) std::putchar(i % 2 ? 0 : 0xff);
        std::printf("%u", hashes[3]);
    }

    // With the stock scheduler these do nothing, so each is a difference of one kind.
    const bool differs = !spy.has_stock_caller;
    if (has("late") || has("deltas")) {
        sc_event event;
        event.notify(has("late") && differs ? 2 : 1, SC_NS);
        sc_spawn([&] {
            if (has("deltas") && differs) wait(SC_ZERO_TIME);
        });
        sc_start();
    }
    if (has("forget") && differs) std::remove("waves.vcd");
    std::fflush(stdout);
    if (has("abort") || (has("crash") && differs)) std::raise(SIGTERM);
    if (has("interrupt")) kill(getppid(), SIGINT);
    while (has("interrupt") || has("hang")) pause();
    while (has("babble") && differs) std::printf("%100000d\n", 0);
    return has("fail") ? 3 : 0;
}
