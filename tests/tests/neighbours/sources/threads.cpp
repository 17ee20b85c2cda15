// Passes values through std::call_once, thread-locals and host threads, one of which is already
// running when elaboration ends.
#include "chores.h"
#include <atomic>
#include <mutex>
#include <thread>

static thread_local unsigned own;

struct Chore {
    std::once_flag once;
    unsigned calls = 0;
    std::atomic<unsigned> request{0}, reply{0};
    std::thread echo{[this] {
        for (; request != ~0u; std::this_thread::sleep_for(std::chrono::microseconds(100)))
            reply = request.load();
    }};

    ~Chore() {
        request = ~0u;
        echo.join();
    }

    unsigned operator()(unsigned value) {
        std::call_once(once, [this] { ++calls; });
        own = value;
        if (value % 100 == 0) {
            std::thread([this] { calls += own++; }).join();
            for (request = value; reply != value;) std::this_thread::yield();
        }
        return own * calls;
    }
};

Device* make_device() { return new Busy<Chore>; }
