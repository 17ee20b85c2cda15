// The simulation that `tweto run` starts. TWETO_PLAN names the plan to follow. Without one, the
// program prints the catalogue of the models that were linked into it.
#include "platform.h"
#include "supervisor.h"
#include <fstream>

namespace tweto::host {
namespace {
using namespace sc_core;

void print_report(const char* severity, const sc_report& report) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: %s: %s\n", severity, report.get_msg_type(), report.get_msg());
}

// Standard output belongs to the models, so reports go to standard error, a line each.
void handle_report(const sc_report& report, const sc_actions& actions) {
    static constexpr const char* SEVERITIES[] = {"info", "warning", "error", "fatal"};
    bool is_stop_notice = std::strcmp(report.get_msg(), "Simulation stopped by user.") == 0;
    if ((actions & SC_DISPLAY) && !is_stop_notice)
        print_report(SEVERITIES[report.get_severity()], report);
    sc_report_handler::default_handler(report, actions & ~SC_DISPLAY);
}

int simulate(const Platform& platform) {
    Supervisor supervisor(platform.progress_file);
    if (platform.time_limit)
        sc_start(*platform.time_limit, SC_EXIT_ON_STARVATION);
    else
        sc_start();

    std::string reason = "nothing is left to simulate";
    sc_time end = sc_time_stamp();
    if (Supervisor::signal()) {
        reason = "interrupted";
    } else if (sc_get_status() == SC_STOPPED) {
        reason = format("finished with status %d", exit_status.value_or(0));
    } else if (platform.time_limit && sc_pending_activity()) {
        reason = "reached the time limit";
        end = *platform.time_limit;
    }
    // This is what calls each model's `end_of_simulation`.
    if (!exit_status && sc_get_status() != SC_STOPPED) sc_stop();
    std::fflush(stdout);
    std::fprintf(stderr, "tweto: %s at %s\n", reason.c_str(), end.to_string().c_str());
    return exit_status.value_or(0);
}

int run(const char* plan_path) {
    sc_report_handler::set_handler(handle_report);
    try {
        std::ifstream plan(plan_path, std::ios::binary);
        // After an error, destroying modules could raise another, so they outlive it.
        auto* platform = new Platform(plan);
        int status = simulate(*platform);
        delete platform;
        return status;
    } catch (const sc_report& report) {
        print_report("error", report);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
    }
    return 1;
}

} // namespace
} // namespace tweto::host

int sc_main(int, char*[]) {
    if (const char* plan = std::getenv("TWETO_PLAN")) return tweto::host::run(plan);
    std::printf("\n%s\n", tweto::json::catalogue(tweto::Registry::models()).c_str());
    return 0;
}
