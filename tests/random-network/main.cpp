// Builds the random process network of a seed, runs it, and logs every activation.
#include "actions.h"
#include "network.h"

#include <cstdio>
#include <fstream>
#include <string>

namespace {

#if SC_VERSION_MAJOR >= 3
struct StageLog : sc_stage_callback_if {
    explicit StageLog(Dice dice) {
        unsigned stages = SC_PRE_PAUSE | SC_PRE_STOP;
        if (dice.one_in(2)) stages |= SC_POST_UPDATE;
        if (dice.one_in(2)) stages |= SC_PRE_TIMESTEP;
        sc_register_stage_callback(*this, stages);
    }

    void stage_callback(const sc_stage& stage) override {
        Journal::stamp("kernel", "stage-callback");
        Journal::note("stage", stage);
    }
};
#else
struct StageLog {
    explicit StageLog(Dice) {}
};
#endif

void run_slice(const Mix& mix, Dice& dice) {
    sc_time length = dice.delay() * (mix.is_sparse() ? dice.between(1, 20) : dice.between(1, 3));
    switch (dice.below(6)) {
    case 0:
        Journal::note("start-zero");
        return sc_start(SC_ZERO_TIME);
    case 1:
        Journal::note("start-to-next");
        return sc_start(sc_pending_activity() ? sc_time_to_pending_activity() : length);
    case 2:
        Journal::note("start-or-starve");
        return sc_start(length, SC_EXIT_ON_STARVATION);
    case 3:
        Journal::note("start-off-grid");
        return sc_start(length / 2);
    default:
        Journal::note("start-for");
        return sc_start(length, SC_RUN_TO_TIME);
    }
}

void run(Network& network, Dice& dice) {
    const Mix& mix = network.mix;
    constexpr int most_slices = 10000;
    for (int slice = 0; slice < most_slices; ++slice) {
        mix.is_sliced ? run_slice(mix, dice) : sc_start();
        Journal::stamp("sc_main", "returned");
        Journal::note("status", sc_get_status());
        network.observe();
        if (sc_get_status() == SC_STOPPED) return;
        if (network.journal.is_finished()) {
            if (mix.ending != Ending::starve || !sc_pending_activity()) return;
        } else if (mix.actors > 0 && dice.one_in(2)) {
            act(network, dice, nullptr);
        }
        if (dice.one_in(4)) ask_pending();
    }
}

// Without the date at its head.
void print_trace(const char* path) {
    std::ifstream file(path);
    int number = 0;
    for (std::string line; std::getline(file, line);)
        if (++number > 3) std::printf("%s\n", line.c_str());
}

} // namespace

int sc_main(int argc, char* argv[]) {
    if (argc != 2) {
        std::fprintf(stderr, "usage: %s SEED\n", argv[0]);
        return 2;
    }
    unsigned seed = std::stoul(argv[1]);
    Dice dice = Dice(seed).fork();
    Mix mix(seed, dice);
    // Otherwise it is an error to disable a process with a timeout, or suspend one with a reset.
    sc_allow_process_control_corners = true;
    sc_report_handler::set_actions("/IEEE_Std_1666/deprecated", SC_DO_NOTHING);
    if (mix.ending == Ending::stop_immediately) sc_set_stop_mode(SC_STOP_IMMEDIATE);

    static Network& network = *new Network("network", mix, dice);
    if (Dice own = dice.fork(); mix.has_stage_callbacks) new StageLog(own);
    sc_trace_file* trace = mix.is_traced ? sc_create_vcd_trace_file("network") : nullptr;
    if (trace) {
        sc_trace_delta_cycles(trace, dice.one_in(3));
        network.trace(trace);
    }

    Journal::note("shape", int(mix.shape));
    run(network, dice);
    if (trace) {
        sc_close_vcd_trace_file(trace);
        print_trace("network.vcd");
    }
    network.journal.summarise();
    return 0;
}
