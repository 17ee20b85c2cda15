// Keeps Tweto's open files out of the numbers that the program's own would get.
#pragma once
#include <algorithm>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace tweto {
namespace {

// Returns a copy of `file` with a high number, or -1. It lies beyond the program's limit on open
// files where that can be raised for a moment, and so does not count against it.
int high_copy(int file) {
    // Every fork copies a table that reaches to the highest number.
    constexpr rlim_t HIGH = 4096, NEEDED = 8, SMALLEST_SHARED_LIMIT = 256;
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return -1;
    const rlim_t lowest = std::min(limit.rlim_cur, HIGH);
    const rlimit raised{std::clamp(lowest + NEEDED, limit.rlim_cur, limit.rlim_max),
                        limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    int copy = fcntl(file, F_DUPFD_CLOEXEC, int(lowest));
    setrlimit(RLIMIT_NOFILE, &limit);
    if (copy >= 0 || lowest < SMALLEST_SHARED_LIMIT) return copy;
    return fcntl(file, F_DUPFD_CLOEXEC, int(lowest - NEEDED));
}

} // namespace
} // namespace tweto
