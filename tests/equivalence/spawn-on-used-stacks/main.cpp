// Threads with stacks of three sizes come and go, alone and in crowds. Each must find a stack that
// is large enough, unused and guarded, and the heap must not show that it had an earlier owner.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>
#include <cstdint>
#include <iostream>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>
using namespace sc_core;

constexpr std::uint64_t MARK = 0x1234'5678'9abc'def1;

bool is_readable(std::uintptr_t address) {
    char byte;
    iovec to{&byte, 1}, from{reinterpret_cast<void*>(address), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

struct Parent : sc_module {
    unsigned marks = 0, unguarded = 0, ended = 0;
    std::uint64_t heap = 0;
    SC_CTOR(Parent) { SC_THREAD(run); }

    // Looks for marks below its frame, and leaves some.
    [[gnu::noinline]] void use_stack(std::size_t size) {
        const auto top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) & -256;
        for (std::size_t depth = 1024; depth < size - (8 << 10); depth += 256) {
            auto* word = reinterpret_cast<volatile std::uint64_t*>(top - depth);
            marks += *word == MARK;
            *word = MARK;
        }
        if (size > 64 << 10) return;
        // Without a guard, the next thing that cannot be read would be no mapping at all.
        std::uintptr_t page = top & -4096;
        while (is_readable(page)) page -= 4096;
        unguarded += top - page > 1 << 20 || !is_mapped(page);
    }

    static bool is_mapped(std::uintptr_t page) {
        unsigned char resident;
        return mincore(reinterpret_cast<void*>(page), 1, &resident) == 0;
    }

    sc_process_handle spawn(std::size_t size, unsigned nanoseconds) {
        sc_spawn_options options;
        options.set_stack_size(int(size));
        auto body = [this, size, nanoseconds] {
            wait(nanoseconds, SC_NS);
            use_stack(size);
            ++ended;
        };
        return sc_spawn(body, nullptr, &options);
    }

    void run() {
        const std::size_t sizes[] = {64 << 10, 64 << 10, 256 << 10, 64 << 10, 2 << 20};
        const char* const first = new char;
        for (unsigned round = 0; round < 60; ++round) {
            const unsigned crowd = round % 20 == 19 ? 70 : 1 + round % 3;
            for (unsigned i = 0; i < crowd; ++i) {
                sc_process_handle child = spawn(sizes[(round / 2 + i / 2) % 5], 2 + i % 4);
                if (i % 7 == 2) wait(1, SC_NS), child.kill();
            }
            wait(10, SC_NS);
            heap = heap * 31 + std::uint64_t(new char[24 + round] - first);
        }
        std::cout << ended << " ended, " << marks << " marks, " << unguarded << " unguarded, heap "
                  << heap << '\n';
    }
};

int sc_main(int, char*[]) {
    Parent parent("parent");
    sc_start();
    return 0;
}
