// Clocked methods print on every cycle, in several ways, and keep their wake lists. Then, between
// two runs, each way in turn is made to call the model, which disables a method that has a list.
#include <cstdio>
#include <fstream>
#include <iostream>
#include <printf.h>
#include <systemc>
using namespace sc_core;

sc_process_handle victim;
unsigned order, calls;

void call_the_model() {
    if (!sc_is_running() || sc_get_status() != SC_RUNNING) return;
    ++calls % 64 < 32 ? victim.disable() : victim.enable();
}

struct OwnBuffer : std::streambuf {
    int overflow(int character) override { return call_the_model(), character; }
    int sync() override { return call_the_model(), 0; }
};

struct OwnDigits : std::num_put<char> {
    iter_type do_put(iter_type out, std::ios_base&, char, double) const override {
        return call_the_model(), out;
    }
};

std::FILE* file;
std::ofstream stream;

struct Stage : sc_module {
    sc_in<bool> clock;
    sc_process_handle process;
    unsigned id = 0, cycles = 0;

    SC_CTOR(Stage) {
        SC_METHOD(tick);
        sensitive << clock.pos();
        process = sc_get_current_process_handle();
    }

    void tick() {
        order = order * 31 + id;
        char text[16];
        ++cycles;
        if (id == 1) std::printf("%x ", order % 16);
        if (id == 2) std::fprintf(file, "%u", order), std::fwrite(&order, 1, sizeof order, file);
        if (id == 3) order += unsigned(std::snprintf(text, sizeof text, "%o", order));
        if (id == 4) std::cout << "at " << cycles % 10 << '\n';
        if (id == 5) stream << order << ' ' << order / 3.0 << std::endl;
        if (id == 6) SC_REPORT_INFO_VERB("stage", "tick", SC_DEBUG);
    }
};

// Counts how often it was called, so that a step which fails to reach the model shows.
void run(const char* step, int nanoseconds = 300) {
    calls = order = 0;
    sc_start(nanoseconds, SC_NS);
    std::fprintf(stderr, "%s: %u calls, order %08x\n", step, calls, order);
    victim.enable();
}

int sc_main(int, char**) {
    sc_clock clock("clock", 1, SC_NS);
    sc_vector<Stage> stages("stage", 12);
    for (unsigned id = 0; id < stages.size(); ++id) stages[id].id = id, stages[id].clock(clock);
    victim = stages[9].process;
    std::FILE *const plain = file = std::fopen("/dev/null", "w"), *const standard = stdout;
    stream.open("/dev/null");
    run("plain", 12000);

    auto write = [](void*, const char*, std::size_t size) {
        return call_the_model(), ssize_t(size);
    };
    std::FILE* own = fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
    std::setvbuf(own, nullptr, _IONBF, 0);
    auto step = [&](const char* name, auto change, auto restore) {
        change(), run(name), restore();
        // Long enough for the wake lists to come back into favour.
        run("plain", 3000);
    };
    step("file", [&] { file = own; }, [&] { file = plain; });
    step("stdout", [&] { stdout = own; }, [&] { stdout = standard; });
    OwnBuffer buffer;
    std::streambuf* const console = std::cout.rdbuf();
    step("buffer", [&] { std::cout.rdbuf(&buffer); }, [&] { std::cout.rdbuf(console); });
    std::ostream tied(&buffer);
    step("tie", [&] { stream.tie(&tied); }, [&] { stream.tie(nullptr); });
    const std::locale classic = std::locale::classic(), digits(classic, new OwnDigits);
    step(
        "locale", [&] { stream.imbue(digits), stream.rdbuf()->pubimbue(classic); },
        [&] { stream.imbue(classic); });
    sc_report_handler::set_handler([](const sc_report&, const sc_actions&) { call_the_model(); });
    step(
        "report", [] { sc_report_handler::set_verbosity_level(SC_DEBUG); },
        [] { sc_report_handler::set_verbosity_level(SC_DEBUG - 1); });
    register_printf_specifier(
        'o', [](std::FILE*, const printf_info*, const void* const*) { return call_the_model(), 0; },
        [](const printf_info*, std::size_t, int* types, int*) { return types[0] = PA_INT, 1; });
    run("conversion");
    for (Stage& stage : stages) std::printf("%u\n", stage.cycles);
    return 0;
}
