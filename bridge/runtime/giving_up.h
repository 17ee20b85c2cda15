// Says why the plugin cannot start, on stderr and in the report that it would have written.
#pragma once
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace tweto {
namespace {

// Leaves the program's streams alone, and survives a pipe that nobody reads.
void write_text(int file, const char* text) {
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const timespec at_once{};
    if (write(file, text, std::strlen(text)) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// `protocol/src/report.rs` gives every member that is missing here its default.
void write_bare_report(const char* path, const char* warning) {
    char text[2048];
    std::snprintf(text, sizeof text,
                  R"({"version": 1, "cache": "off", "processes": {"optimized": 0, "total": 0}, )"
                  R"("call_sites": {"optimized": 0, "total": 0}, )"
                  R"("scheduler": {"optimized": false, "reason": "%s"}, "warnings": ["%s"]})"
                  "\n",
                  warning, warning);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0) return;
    write_text(file, text);
    close(file);
}

void give_up(const char* what, const char* why) {
    const int saved_errno = errno;
    char warning[512], line[sizeof warning + 16];
    std::snprintf(warning, sizeof warning, "%s: %.400s; running natively", what, why);
    // The same text must serve as a string of JSON.
    for (char* at = warning; *at; ++at)
        if (*at < ' ' || *at == '"' || *at == '\\') *at = '?';
    std::snprintf(line, sizeof line, "tweto: %s\n", warning);
    write_text(STDERR_FILENO, line);
    if (const char* path = std::getenv("TWETO_REPORT"); path && *path)
        write_bare_report(path, warning);
    errno = saved_errno;
}

} // namespace
} // namespace tweto
