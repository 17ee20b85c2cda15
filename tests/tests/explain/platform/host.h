// A model that uses signals, timers, sleeps and fork itself, and prints what it sees of them.
#pragma once
#include "foo.h"
#include <csignal>
#include <cstdio>
#include <ctime>
#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// Repeats `work` for that much processor time, so a profile has its samples under any load.
template <class Work> [[gnu::always_inline]] inline void repeat_for(double seconds, Work work) {
    for (auto end = std::clock() + seconds * CLOCKS_PER_SEC; std::clock() < end;) work();
}

inline volatile unsigned sink;
inline volatile std::sig_atomic_t profiling_ticks, stray_signals;

inline void take_signals() {
    std::signal(SIGPROF, [](int) { profiling_ticks = profiling_ticks + 1; });
    std::signal(SIGURG, [](int) { stray_signals = stray_signals + 1; });
}

inline void use_the_host() {
    itimerval once{{0, 0}, {0, 20000}};
    setitimer(ITIMER_PROF, &once, nullptr);
    int interruptions = 0;
    repeat_for(0.4, [&] {
        sink = stir(sink, 200000);
        timespec moment{0, 50000};
        // The model's own tick may end one of these early.
        bool has_ticked = profiling_ticks;
        interruptions +=
            (nanosleep(&moment, nullptr) != 0 || poll(nullptr, 0, 1) != 0) && has_ticked;
    });
    int status = 0;
    std::fflush(stdout);
    if (pid_t child = fork()) {
        waitpid(child, &status, 0);
    } else {
        repeat_for(0.3, [] { sink = foo_stir(sink, 200000); });
        std::exit(5);
    }
    std::printf("ticks %d, strays %d, interruptions %d, child %d\n", profiling_ticks, stray_signals,
                interruptions, WEXITSTATUS(status));
}

// Leaves less of a process's stack than a signal's frame takes.
[[gnu::noinline]] inline void work_near(char* end_of_stack) {
    auto* here = static_cast<char*>(__builtin_frame_address(0));
    auto* rest = static_cast<volatile char*>(__builtin_alloca(here - end_of_stack - 600));
    rest[0] = 1;
    for (int i = 0; i < 400; ++i) sink = stir(sink, 100000);
}
