#include "journal.h"

#include <cstdio>

void Journal::activation(const char* reason) {
    stamp(sc_get_current_process_handle().name(), reason);
    if (sc_time_stamp() != now) {
        now = sc_time_stamp();
        activations_before_now = activations;
        ++time_steps;
    }
    if (++activations == budget) finish();
}

void Journal::stamp(const char* who, const char* reason) {
    std::printf("\n%s %s", who, reason);
    note("time", sc_time_stamp().value());
    note("delta", sc_delta_count());
    note("delta-now", sc_delta_count_at_current_time());
}

void Journal::note(const char* what) { std::printf(" %s", what); }

void Journal::note(const char* what, long long value) { std::printf(" %s=%lld", what, value); }

void Journal::summarise() const {
    stamp("sc_main", "summary");
    note("activations", activations);
    note("time-steps", time_steps);
    std::printf("\n");
}

void Journal::finish() const {
    switch (ending) {
    case Ending::stop:
        note("stop");
        return sc_stop();
    case Ending::stop_immediately:
        note("stop-immediately");
        return sc_stop();
    case Ending::pause:
        note("last-pause");
        return sc_pause();
    default:
        note("starve");
    }
}
