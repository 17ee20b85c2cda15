// Switches between threads.
//
// This replaces the kernel's coroutine package before the first thread is made, so stock code
// switches through it too.
#pragma once
#include "attention.h"
#include "spawned.h"
#include "stacks.h"
#include <cstdlib>

extern "C" [[gnu::weak]] void __lsan_ignore_object(const void*);

namespace tweto {
namespace {

struct Registers {
    void *rip, *rsp, *rbp, *rbx;
};

// A thread's lies at the top of its stack, so it needs no allocation. The kernel's coroutine, which
// owns that stack, is named in the next word, since it must outlive the destructor.
struct Fiber final : sc_cor {
    Registers saved{};
    sc_cor_fn* function = nullptr;
    void* argument = nullptr;

    static sc_cor*& owner(void* fiber) {
        return *reinterpret_cast<sc_cor**>(static_cast<char*>(fiber) + sizeof(Fiber));
    }
    static void operator delete(void* fiber) { stacks.free(owner(fiber)); }
    void stack_protect(bool enable) override { stacks.protect(owner(this), enable); }
};

constexpr std::size_t FIBER_SPACE = 64;
static_assert(sizeof(Fiber) + sizeof(sc_cor*) <= FIBER_SPACE);

// The running one, and the one that called sc_start.
[[gnu::used]] Fiber *running_fiber, *main_fiber;

// The end of this sc_start's slice while its loop waits for a batch of threads, and zero otherwise.
// A thread can also run inside a method that resets it, and must then return to that method.
[[gnu::used]] Ticks batch_deadline;

// A jump, where a call would leave the CPU predicting returns into the wrong thread. The list of
// clobbers covers every register that the optimiser might use on any host.
TWETO_INLINE void switch_registers(Registers* from, Registers* to) {
    asm volatile("lea 1f(%%rip), %%rax\n"
                 "mov %%rax, (%0)\n"
                 "mov %%rsp, 8(%0)\n"
                 "mov %%rbp, 16(%0)\n"
                 "mov %%rbx, 24(%0)\n"
                 "mov 8(%1), %%rsp\n"
                 "mov 16(%1), %%rbp\n"
                 "mov 24(%1), %%rbx\n"
                 "jmp *(%1)\n"
                 "1:"
                 : "+D"(from), "+S"(to)
                 :
                 : "memory", "cc", "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13",
                   "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24",
                   "r25", "r26", "r27", "r28", "r29", "r30", "r31", "xmm0", "xmm1", "xmm2", "xmm3",
                   "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                   "xmm13", "xmm14", "xmm15", "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21",
                   "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30",
                   "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7", "st", "st(1)", "st(2)",
                   "st(3)", "st(4)", "st(5)", "st(6)", "st(7)");
}

// Switching to the running fiber carries straight on.
TWETO_INLINE void switch_to(Fiber* next) {
    Fiber* previous = running_fiber;
    running_fiber = next;
    switch_registers(&previous->saved, &next->saved);
}

[[noreturn]] void begin_fiber() {
    running_fiber->function(running_fiber->argument);
    std::abort();
}

// What the threads of one context need of the runtime's variables.
struct Surroundings {
    Frozen frozen;
    Parts parts;
    Fiber *running, *main;
    Ticks deadline;
    bool is_lent;

    void exchange() {
        std::swap(frozen, tweto::frozen);
        std::swap(parts, tweto::parts);
        std::swap(running, running_fiber);
        std::swap(main, main_fiber);
        std::swap(deadline, batch_deadline);
        std::swap(is_lent, attendant.is_lent);
    }
};

// Each keeps a copy of the plugin, its code and two open files until the program ends.
constexpr std::size_t MOST_CONTEXTS = 32;
std::size_t fiber_packages;

struct Fibers final : sc_cor_pkg {
    static void* operator new(std::size_t) {
        alignas(Fibers) static char storage[MOST_CONTEXTS][sizeof(Fibers)];
        return storage[fiber_packages++];
    }
    static void operator delete(void*) {}

    sc_cor_pkg* stock;
    Fiber main;
    std::size_t made = 0;
    const Surroundings own{frozen, parts, &main, &main, 0, true};

    explicit Fibers(sc_simcontext* owner) : sc_cor_pkg(owner), stock(owner->m_cor_pkg) {
        running_fiber = main_fiber = &main;
        owner->m_cor_pkg = this;
        owner->m_cor = &main;
    }

    ~Fibers() override {
        if (main_fiber == &main) running_fiber = main_fiber = nullptr;
        delete stock;
    }

    sc_cor* create(std::size_t size, sc_cor_fn* function, void* argument) override {
        const bool is_retired = main_fiber != &main || attendant.is_lent;
        if (!is_retired && adopt_if_spawned(static_cast<Process*>(argument)))
            size += spawning.stack_growth;
        size += attendant.spare_stack;
        // Stacks end on a page boundary. An extra page lets their tops use different cache sets.
        std::size_t stagger = made++ % 16 * 256;
        // SystemC 2.3.3 rounds the size up only after it has allocated the stack.
        size = (size + PAGE + 15) & -16;
        sc_cor* stack = stacks.make(size, [&] { return stock->create(size, function, argument); });
        // LeakSanitizer does not look for pointers in these stacks.
        if (__lsan_ignore_object) __lsan_ignore_object(stack);
        const Stack extent = extent_of(stack);
        auto* fiber = new (extent.base + extent.size - stagger - FIBER_SPACE) Fiber;
        Fiber::owner(fiber) = stack;
        fiber->function = function;
        fiber->argument = argument;
        // A null return address ends a backtrace.
        auto** top = reinterpret_cast<void**>(fiber) - 1;
        *top = nullptr;
        fiber->saved = {reinterpret_cast<void*>(&begin_fiber), top, nullptr, nullptr};
        return fiber;
    }

    // Stock code has run before this, and runs again after it.
    void yield(sc_cor* next) override {
        drop_wake_lists();
        if (TWETO_RARELY(main_fiber != &main)) return yield_when_retired(next);
        switch_to(static_cast<Fiber*>(next));
        drop_wake_lists();
    }

    [[gnu::noinline]] void yield_when_retired(sc_cor* next) {
        Surroundings other = own;
        other.exchange();
        switch_to(static_cast<Fiber*>(next));
        other.exchange();
    }

    void abort(sc_cor* next) override {
        drop_wake_lists();
        Registers discarded;
        running_fiber = static_cast<Fiber*>(next);
        switch_registers(&discarded, &running_fiber->saved);
    }

    sc_cor* get_main() override { return &main; }
};

} // namespace
} // namespace tweto
