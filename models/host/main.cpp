// The simulation that `tweto run` starts. TWETO_PLAN names the plan to follow, and TWETO_LINK is
// the socket to `tweto`. Without them, the program prints the catalogue of the models that it has.
#include "agent.h"
#include "bus_tap.h"
#include "platform.h"
#include "supervisor.h"
#include <fstream>
#include <utility>

namespace tweto::host {
namespace {
using namespace sc_core;

// The module whose process raised the latest error.
std::string culprit;

std::string describe(const sc_report& report) {
    return std::string(report.get_msg_type()) + ": " + report.get_msg();
}

void print_report(const char* severity, const std::string& text) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: %s\n", severity, text.c_str());
}

// Standard output belongs to the models, so reports go to standard error, a line each.
void handle_report(const sc_report& report, const sc_actions& actions) {
    static constexpr const char* SEVERITIES[] = {"info", "warning", "error", "fatal"};
    bool is_stop_notice = std::strcmp(report.get_msg(), "Simulation stopped by user.") == 0;
    if ((actions & SC_DISPLAY) && !is_stop_notice)
        print_report(SEVERITIES[report.get_severity()], describe(report));
    if (report.get_severity() == SC_ERROR && sc_is_running()) culprit = running_module();
    sc_report_handler::default_handler(report, actions & ~SC_DISPLAY);
}

int simulate(const Platform& platform, Agent& agent) {
    if (!agent.start()) return *exit_status;
    std::function<void()> tick;
    if (agent.wishes.has_gdb) tick = [&agent] { agent.tick(); };
    Supervisor supervisor(platform.progress_file, tick);
    do {
        if (platform.time_limit)
            sc_start(*platform.time_limit - sc_time_stamp(), SC_EXIT_ON_STARVATION);
        else
            sc_start();
    } while (sc_get_status() != SC_STOPPED && !sc_pending_activity() && agent.revive());

    const char* how = "idle";
    std::string reason = "nothing is left to simulate";
    sc_time end = sc_time_stamp();
    if (Supervisor::signal()) {
        reason = how = "interrupted";
        // The signal may have come while gdb had the simulation stopped.
        if (sc_get_status() != SC_STOPPED) finish(128 + Supervisor::signal());
    } else if (sc_get_status() == SC_STOPPED) {
        how = "finished";
        reason = agent.stop_reason;
        if (reason.empty()) reason = format("finished with status %d", exit_status.value_or(0));
    } else if (platform.time_limit && sc_pending_activity()) {
        how = "limit";
        reason = "reached the time limit";
        end = *platform.time_limit;
    }
    // This is what calls each model's `end_of_simulation`.
    if (!exit_status && sc_get_status() != SC_STOPPED) sc_stop();
    int status = exit_status.value_or(0);
    reason += " at " + end.to_string();
    if (!agent.wishes.is_quiet || status != 0) print_report("tweto", reason);
    std::fflush(stdout);
    BusTap::report_unfinished();
    agent.end(how, end, status, reason, "");
    return status;
}

int run(const char* plan_path, int socket) {
    sc_report_handler::set_handler(handle_report);
    // After an error, destroying modules could raise another, so they outlive it. So does the
    // agent, which hears of all that is printed until the program exits.
    Agent* agent = nullptr;
    Platform* platform = nullptr;
    std::string failure;
    try {
        monitor = agent = new Agent(socket);
        std::ifstream plan(plan_path, std::ios::binary);
        platform = new Platform(plan, *agent);
        int status = simulate(*platform, *agent);
        delete std::exchange(platform, nullptr);
        return status;
    } catch (const sc_report& report) {
        failure = describe(report);
    } catch (const std::exception& error) {
        failure = error.what();
    }
    print_report("error", failure);
    if (!platform) return 1;
    BusTap::report_unfinished();
    agent->end("error", sc_time_stamp(), 1, failure, culprit);
    return 1;
}

} // namespace
} // namespace tweto::host

int sc_main(int, char*[]) {
    const char *plan = std::getenv("TWETO_PLAN"), *link = std::getenv("TWETO_LINK");
    if (plan && link) return tweto::host::run(plan, std::atoi(link));
    std::printf("\n%s\n", tweto::json::catalogue(tweto::Registry::models()).c_str());
    return 0;
}
