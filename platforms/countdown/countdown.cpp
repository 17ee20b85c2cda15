// A timer that counts down to zero, interrupts, and starts again.
//
//   0x0  PERIOD  In ticks. Writing starts the count anew, and 0 stops it
//   0x4  COUNT   The ticks that are left; read only
//   0x8  STATUS  Bit 0 is set at zero, and drives `irq`; writing 1 clears it
#include <tweto/model.h>
#include <tweto/peripheral.h>

class Countdown : public tweto::Peripheral {
public:
    struct Config {
        tweto::Frequency clock{1e6};
        sc_core::sc_time latency{10, sc_core::SC_NS};
    };

    sc_core::sc_out<bool> irq{"irq"};

    Countdown(sc_core::sc_module_name name, const Config& config)
        : Peripheral(name, 4, config.latency), tick(config.clock.period()) {
        SC_METHOD(expire);
        sensitive << reached_zero;
        dont_initialize();
    }

private:
    using SC_CURRENT_USER_MODULE = Countdown;
    enum Register { PERIOD = 0x0, COUNT = 0x4, STATUS = 0x8 };

    // The count is worked out when it is read, so no process runs on each tick.
    uint32_t read(uint64_t offset) override {
        if (offset == PERIOD) return period;
        if (offset == STATUS) return is_due;
        if (offset != COUNT || period == 0) return 0;
        return period - (sc_core::sc_time_stamp() - started).value() / tick.value();
    }

    // Reading changes nothing here, so gdb may do the same.
    std::optional<uint32_t> read_for_debugger(uint64_t offset) override { return read(offset); }

    void write(uint64_t offset, uint32_t value) override {
        if (offset == PERIOD) {
            period = value;
            start();
        } else if (offset == STATUS && (value & 1)) {
            set_due(false);
        }
    }

    void start() {
        started = sc_core::sc_time_stamp();
        reached_zero.cancel();
        if (period != 0) reached_zero.notify(tick * period);
    }

    void expire() {
        set_due(true);
        start();
    }

    void set_due(bool due) { irq = is_due = due; }

    const sc_core::sc_time tick;
    uint32_t period = 0;
    bool is_due = false;
    sc_core::sc_time started;
    sc_core::sc_event reached_zero;
};

TWETO_MODEL(countdown, Countdown) {
    model.summary("Counts down, and interrupts at zero");
    model.parameter("clock", &Countdown::Config::clock, "The rate of its ticks");
    model.parameter("latency", &Countdown::Config::latency, "The time that an access takes");
    model.target("in", &Countdown::in).span(0x10);
    model.output("irq", &Countdown::irq, "High while STATUS is set");
}
