#include "supervisor.h"
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <tuple>
#include <tweto/report.h>
#include <unistd.h>

namespace tweto::host {

Supervisor::Supervisor(const std::string& progress_file, std::function<void()> on_tick)
    : sc_prim_channel("tweto-supervisor"),
      progress(progress_file.empty() ? -1 : open(progress_file.c_str(), O_WRONLY | O_CLOEXEC)),
      on_tick(std::move(on_tick)) {
    doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (int number : {SIGINT, SIGTERM, SIGHUP})
        if (std::signal(number, handle) == SIG_IGN && number == SIGHUP)
            std::signal(number, SIG_IGN);
    request_update();
    thread = std::thread(&Supervisor::watch, this);
}

Supervisor::~Supervisor() {
    is_over = true;
    eventfd_write(doorbell, 1);
    thread.join();
    if (progress >= 0) close(progress);
}

void Supervisor::handle(int signal) {
    received = signal;
    ++interruptions;
    eventfd_write(doorbell, 1);
}

void Supervisor::watch() {
    constexpr int TICK_MILLISECONDS = 200, TICKS_TO_STOP = 10;
    auto leave = [](const char* message) {
        std::fflush(stdout);
        std::fputs(message, stderr);
        _exit(128 + received);
    };
    int ticks_waited = 0, ticks_before_start = 0, seen = 0;
    while (!is_over) {
        if (received && has_started) {
            if (++ticks_waited > TICKS_TO_STOP)
                leave("tweto: interrupted in a process that does not wait\n");
        } else if (received && ++ticks_before_start == 3) {
            // The wait keeps the optimiser's work, and gives a report.
            std::fputs("tweto: stopping when the optimiser is done, or at another Ctrl-C\n",
                       stderr);
            seen = interruptions;
        } else if (seen != 0 && interruptions > seen) {
            leave("tweto: interrupted before the simulation started\n");
        }
        if (received || progress >= 0 || on_tick) async_request_update();
        pollfd bell{doorbell, POLLIN, 0};
        eventfd_t rings;
        if (poll(&bell, 1, TICK_MILLISECONDS) > 0) eventfd_read(doorbell, &rings);
    }
}

void Supervisor::update() {
    has_started = true;
    uint64_t now = sc_core::sc_time_stamp().value();
    if (progress >= 0) std::ignore = pwrite(progress, &now, sizeof now, 0);
    if (on_tick && !received && !exit_status) on_tick();
    if (received) finish(128 + received);
}

} // namespace tweto::host
