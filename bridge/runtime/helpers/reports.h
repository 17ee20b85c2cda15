// Bodies for reports, which see a message that the verbosity mutes. The library would first look
// for its type, by comparing the name with that of every known one, and then do nothing.
#pragma once
#include "../frozen.h"

namespace tweto {
namespace {

using Reports = sc_core::sc_report_handler;

TWETO_INLINE bool is_muted(sc_core::sc_severity severity, int verbosity) {
    return severity == sc_core::SC_INFO && verbosity > Reports::verbosity_level;
}

void report_at(sc_core::sc_severity severity, const char* type, const char* text, int verbosity,
               const char* file, int line) {
    if (TWETO_RARELY(!is_muted(severity, verbosity)))
        Reports::report(severity, type, text, verbosity, file, line);
}

void report_plainly(sc_core::sc_severity severity, const char* type, const char* text,
                    const char* file, int line) {
    if (TWETO_RARELY(!is_muted(severity, sc_core::SC_MEDIUM)))
        Reports::report(severity, type, text, file, line);
}

} // namespace
} // namespace tweto
