// A user's model with a parameter of every type. It prints them, and exits with STATUS + level.
#include "status.h"
#include <iostream>
#include <tweto/model.h>
#include <tweto/word.h>

struct Gauge : sc_core::sc_module {
    enum class Mode { slow, fast };
    struct Config {
        std::string label, table;
        int level = 1;
        double gain = 1;
        Mode mode = Mode::slow;
        sc_core::sc_time period;
        tweto::Frequency rate;
        bool loud = false;
    };
    using SC_CURRENT_USER_MODULE = Gauge;

    tweto::WordInitiator bus{"bus"};
    sc_core::sc_in<bool> clk{"clk"};
    const Config config;

    Gauge(sc_core::sc_module_name name, const Config& config) : sc_module(name), config(config) {
        SC_THREAD(run);
    }

    void run() {
        std::cout << config.label << ' ' << config.gain << ' ' << int(config.mode) << ' '
                  << config.period << ' ' << config.rate.hertz << ' ' << config.table << ' '
                  << config.loud << '\n';
        for (int edge = 0; edge < 3; ++edge) wait(clk.posedge_event());
        std::cout << "at the third edge, " << sc_core::sc_time_stamp() << '\n';
        bus.write(4, STATUS + config.level);
        tweto::finish(bus.read(4));
    }
};

TWETO_MODEL(gauge, Gauge) {
    model.parameter("label", &Gauge::Config::label).required();
    model.parameter("table", &Gauge::Config::table).path();
    model.parameter("level", &Gauge::Config::level).at_most(9);
    model.parameter("gain", &Gauge::Config::gain);
    model.parameter("mode", &Gauge::Config::mode).one_of({"slow", "fast"});
    model.parameter("period", &Gauge::Config::period);
    model.parameter("rate", &Gauge::Config::rate);
    model.parameter("loud", &Gauge::Config::loud);
    model.initiator("bus", &Gauge::bus);
    model.input("clk", &Gauge::clk);
}
