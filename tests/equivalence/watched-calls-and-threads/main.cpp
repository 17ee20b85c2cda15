// The map changes late in a hot loop, out of that loop's sight: in a callee that is not inlined,
// in the initialiser of a static local, or in a host thread.
#include <systemc>
#include <atomic>
#include <iostream>
#include <thread>
using namespace sc_core;

// The same value, but known only at run time.
template <class T> T hide(T value) {
    volatile T copy = value;
    return copy;
}

constexpr unsigned late = 150123;

struct Map {
    unsigned limits[3] = {1000, 2000, 3000};
    unsigned route(unsigned address) const {
        if (address < limits[0]) return address * 3;
        if (address < limits[1]) return address ^ 0x55;
        return address < limits[2] ? address + 77 : 1;
    }
};

// `step` returns whether the iteration may go on, or has to be tried again.
struct Model {
    Map first;
    Map* map = &first;
    // An indirect call makes a callee worth specialising, and so able to run watched.
    unsigned (*scale)(unsigned) = [](unsigned value) { return value * 7; };
    unsigned sum = 0;
};

struct NoinlineCallee : Model {
    __attribute__((noinline)) bool step(unsigned i) {
        if (i == late) hide(map)->limits[1] = 2500;
        sum += scale(map->route(i % 4000));
        return true;
    }
};

// The pointer keeps the compiler from inlining it, and its large frame keeps Tweto from doing so.
struct LargeCallee : Model {
    bool (LargeCallee::*callee)(unsigned) = &LargeCallee::access;
    bool step(unsigned i) { return (this->*callee)(i); }
    bool access(unsigned i) {
        volatile unsigned history[1024];
        history[i % 1024] = scale(map->route(i % 4000));
        if (i == late) hide(map)->limits[0] = 300;
        sum += history[i % 1024] + map->route(i % 3001);
        return true;
    }
};

struct ThrowingCallee : Model {
    __attribute__((noinline)) void access(unsigned i) {
        sum += scale(map->route(i % 4000));
        if (i != late) return;
        hide(map)->limits[2] = 2100;
        throw i;
    }
    bool step(unsigned i) {
        try {
            access(i);
        } catch (unsigned) {
            sum += map->route(2500);
        }
        return true;
    }
};

struct StaticLocal : Model {
    struct Overlay : Map {
        Overlay(Model* model, unsigned i) {
            limits[0] = i % 900;
            model->map = this;
        }
    };
    bool step(unsigned i) {
        if (i >= late && i % 16 == late % 16) {
            static Overlay overlay(hide(this), i);
            sum += overlay.route(i % 4000);
        }
        return true;
    }
};

// The process leaves the map alone between asking and seeing the answer, but keeps looping.
template <bool uses_fence> struct HostThread : Model {
    Map second;
    std::atomic<bool> asked{false}, answered{false};
    std::thread host{[this] {
        while (!asked.load(std::memory_order_acquire))
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        second.limits[1] = 1200;
        map = &second;
        answered.store(true, std::memory_order_release);
    }};
    ~HostThread() { host.join(); }
    bool step(unsigned i) {
        if (i != late) return true;
        if (!asked.load(std::memory_order_relaxed)) asked.store(true, std::memory_order_release);
        if (!answered.load(std::memory_order_relaxed)) return false;
        if (!uses_fence) return answered.load(std::memory_order_acquire);
        std::atomic_thread_fence(std::memory_order_acquire);
        return true;
    }
};

template <class Part> struct Cpu : sc_module {
    Part part;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        unsigned hash = 0;
        for (unsigned i = 1; i <= 200000;) {
            if (!part.step(i)) continue;
            hash = hash * 31 + part.map->route(i * 617 % 4000);
            if (++i % 1000 == 0) wait(1, SC_US);
        }
        std::cout << name() << ' ' << hash << ' ' << part.sum << '\n';
    }
};

int sc_main(int, char*[]) {
    Cpu<NoinlineCallee> noinline("noinline");
    Cpu<LargeCallee> large("large");
    Cpu<ThrowingCallee> throwing("throwing");
    Cpu<StaticLocal> static_local("static_local");
    Cpu<HostThread<false>> flag("flag");
    Cpu<HostThread<true>> fence("fence");
    sc_start();
    return 0;
}
