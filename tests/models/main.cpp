#include "bench.h"
#include <tweto/model.h>

int sc_main(int, char* argv[]) {
    if (argv[1] == std::string("catalogue")) {
        std::puts(tweto::json::catalogue(tweto::Registry::models()).c_str());
        return 0;
    }
    sc_report_handler::set_handler([](const sc_report& report, const sc_actions&) {
        if (report.get_severity() != SC_INFO)
            reports.push_back(std::string(report.get_msg_type()) + ": " + report.get_msg());
    });
    tests.at(argv[1])();
    return 0;
}
