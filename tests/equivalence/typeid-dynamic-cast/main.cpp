// Objects made during elaboration and inside a process agree on typeid, dynamic_cast and
// std::any_cast, also for classes with internal linkage and while under construction.
#include <systemc>
#include <any>
#include <iostream>
#include <memory>
#include <typeinfo>
using namespace sc_core;

namespace {
struct Device {
    bool was_base;
    Device() : was_base(typeid(*this) == typeid(Device)) {}
    virtual ~Device() = default;
};
struct Irq {
    unsigned line = 9;
    virtual ~Irq() = default;
};
struct Ram : Device {};
struct Uart : Irq, Device {};
struct FastUart : Uart {
    FastUart() { line = 40; }
};
struct Token {
    unsigned value;
};
} // namespace

struct Scanner : sc_module {
    std::unique_ptr<Device> device = std::make_unique<Ram>();
    std::any token = Token{5};
    SC_CTOR(Scanner) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) device = std::make_unique<Uart>();
            if (i == 190456) device = std::make_unique<FastUart>();
            Device& d = *device;
            Irq* irq = dynamic_cast<Irq*>(&d);
            hash = hash * 31 + (irq ? irq->line : 1) + std::any_cast<Token&>(token).value;
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0)
                std::cout << hash << " ram " << (typeid(d) == typeid(Ram)) << " exactly uart "
                          << (typeid(d) == typeid(Uart)) << " base " << d.was_base << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Scanner scanner("scanner");
    sc_start();
    Device& d = *scanner.device;
    std::cout << "fast " << (typeid(d) == typeid(FastUart)) << " uart "
              << (dynamic_cast<Uart*>(&d) != nullptr) << '\n';
    return 0;
}
