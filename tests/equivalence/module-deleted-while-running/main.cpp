// A module's class holds only while it lives. Virtual calls from its base's destructor reach the
// base, and calls through an unchanged pointer reach whatever is built at its address next.
#include <systemc>
#include <iostream>
#include <optional>
using namespace sc_core;

struct Sink : virtual sc_interface {
    virtual void put(unsigned value) = 0;
};
struct Log : sc_module, Sink {
    unsigned hash = 0;
    SC_CTOR(Log) {}
    void put(unsigned value) override { hash = hash * 31 + value; }
};

struct Device {
    virtual ~Device() = default;
    virtual unsigned read(unsigned i) = 0;
};
__attribute__((noinline)) void announce(Device& device) {
    std::cout << "last read " << device.read(1) << '\n';
}

struct Sensor : Device, sc_module {
    SC_CTOR(Sensor) {}
    ~Sensor() override { announce(*this); }
    unsigned read(unsigned i) override { return i + 100; }
};
struct Amplified : Sensor {
    using Sensor::Sensor;
    ~Amplified() override { announce(*this); }
    unsigned read(unsigned i) override { return i * 7; }
};
// Deleting it leaves its block of the heap allocated, so that the next device surely lands there.
struct Recycled : Amplified {
    using Amplified::Amplified;
    unsigned read(unsigned i) override { return i * 13; }
    static void operator delete(void*) {}
};
struct Stub : Device {
    unsigned read(unsigned i) override { return i ^ 0x55; }
};

struct Board : sc_module {
    sc_port<Sink> log{"log"};
    void* block = ::operator new(sizeof(Recycled));
    Device* device = ::new (block) Recycled("plugged");
    std::optional<Amplified> member{std::in_place, "member"};
    SC_CTOR(Board) { SC_THREAD(run); }
    ~Board() override {
        device->~Device();
        ::operator delete(block);
    }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            if (i == 50123) announce(*member);
            if (i == 100123) {
                delete device;
                device = ::new (block) Stub;
            }
            if (i == 150456) member.reset();
            log->put(device->read(i));
            if (member) log->put(member->read(i));
            if (i % 1000 == 0) wait(1, SC_US);
        }
        announce(*device);
        std::cout << get_child_objects().size() << " children at " << sc_time_stamp() << '\n';
    }
};

int sc_main(int, char*[]) {
    Log log("log");
    Board board("board");
    board.log(log);
    sc_start();
    std::cout << log.hash << '\n';
    return 0;
}
