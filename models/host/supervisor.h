// Stops the simulation on Ctrl-C, and publishes its progress. It adds no process and no event, so
// the models run as they would without it.
#pragma once
#include <atomic>
#include <functional>
#include <string>
#include <systemc>
#include <thread>

namespace tweto::host {

class Supervisor : public sc_core::sc_prim_channel {
public:
    // `on_tick`, if given, is called before the first process runs, and then several times a
    // second.
    Supervisor(const std::string& progress_file, std::function<void()> on_tick);
    ~Supervisor() override;

    // The signal that stopped the simulation, or 0.
    static int signal() { return received; }

private:
    static void handle(int signal);
    void watch();
    void update() override;

    static inline std::atomic<int> received{0}, interruptions{0};
    // Wakes the thread.
    static inline int doorbell = -1;
    const int progress;
    const std::function<void()> on_tick;
    std::atomic<bool> has_started{false}, is_over{false};
    std::thread thread;
};

} // namespace tweto::host
