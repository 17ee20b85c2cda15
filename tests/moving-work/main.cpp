// Each time that it has switched over, it changes what it does: first to code that has never run,
// and then to another address map, which reaches no new code. It checks its sums as it goes.
#include <cstdio>
#include <fstream>
#include <sstream>
#include <systemc>
using namespace sc_core;

struct Device : virtual sc_interface {
    virtual unsigned read(unsigned offset) = 0;
};

template <unsigned factor> struct Scaler : sc_module, Device {
    SC_CTOR(Scaler) {}
    unsigned read(unsigned offset) override { return offset * factor; }
};

struct Bus : sc_module, Device {
    sc_port<Device, 2> devices{"devices"};
    unsigned starts[2] = {0, 100}, size = 100;
    SC_CTOR(Bus) {}
    unsigned read(unsigned address) override {
        for (int index = 0; index < 2; ++index)
            if (address - starts[index] < size)
                return devices[index]->read(address - starts[index]);
        return 0;
    }
};

[[gnu::noinline]] bool has_switched(int times) {
    std::stringstream report;
    report << std::ifstream(std::getenv("TWETO_REPORT")).rdbuf();
    return report.str().find("\"switches\": " + std::to_string(times)) != std::string::npos;
}

Bus* remapped;
void (*volatile remap)() = [] { std::swap(remapped->starts[0], remapped->starts[1]); };

struct Driver : sc_module {
    sc_port<Device> boot{"boot"}, bus{"bus"};
    sc_event tick;
    unsigned ticks = 0;

    SC_CTOR(Driver) {
        SC_THREAD(run);
        SC_METHOD(count);
        sensitive << tick;
        dont_initialize();
    }

    void count() { ++ticks; }

    [[gnu::noinline]] bool booting() {
        unsigned sum = 0;
        for (unsigned address = 0; address < 1000; ++address) sum += boot->read(address) % 7;
        return sum == 2998;
    }

    [[gnu::noinline]] bool working(unsigned low_factor, unsigned high_factor) {
        unsigned wrong = 0;
        for (unsigned step = 0; step < 1000; ++step)
            wrong +=
                bus->read(step % 200) != step % 100 * (step % 200 < 100 ? low_factor : high_factor);
        return wrong == 0;
    }

    void run() {
        unsigned rounds = 0, right = 0;
        for (int stage = 0; stage < 3;) {
            right += stage == 0 ? booting() : working(stage == 1 ? 3 : 5, stage == 1 ? 5 : 3);
            tick.notify(SC_ZERO_TIME);
            wait(1, SC_NS);
            if (++rounds % 4096 == 0 && has_switched(stage + 1) && ++stage == 2) remap();
        }
        std::printf("right %d\n", right == rounds && ticks == rounds &&
                                      sc_time_stamp() == sc_time(rounds, SC_NS));
    }
};

int sc_main(int, char*[]) {
    Scaler<2> rom("rom");
    Scaler<3> first("first");
    Scaler<5> second("second");
    Bus bus("bus");
    Driver driver("driver");
    remapped = &bus;
    bus.devices(first);
    bus.devices(second);
    driver.boot(rom);
    driver.bus(bus);
    sc_start();
    return 0;
}
