// Gives the stack of a thread that has ended to the next one, without the four system calls and
// the page faults of a new mapping.
//
// The kernel still makes and frees its coroutine, so the program's heap sees no difference. Only
// its calls of mmap and munmap are answered here. A stack keeps its guard page, and is all zeros
// again, as a new one is. A kernel that gets its stacks in another way is left to do so.
#pragma once
#include "../own_memory.h"
#include "../protection.h"
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sysc/kernel/sc_cor.h>
#include <utility>

namespace tweto {
namespace {

// What both versions of the kernel's QuickThreads coroutine start with.
struct Stack {
    void* vptr;
    std::size_t size;
    char* base;
};

Stack extent_of(sc_core::sc_cor* coroutine) {
    Stack extent;
    std::memcpy(&extent, static_cast<void*>(coroutine), sizeof extent);
    return extent;
}

class Stacks {
public:
    // Only with the stock allocator: another might map a block of a stack's very size meanwhile.
    bool may_intercept;

    // `create` has the kernel make a coroutine with a stack of this size.
    template <class Create> sc_core::sc_cor* make(std::size_t size, Create create) {
        if (!may_intercept) return create();
        char* const spare = take(whole_pages(size));
        Interception mapping(spare, whole_pages(size));
        sc_core::sc_cor* coroutine = create();
        are_mappings |= mapping.has_happened;
        guarded = spare;
        return coroutine;
    }

    // The kernel guards each stack once it is made, and lifts that just before it frees it.
    void protect(sc_core::sc_cor* coroutine, bool enable) const {
        const bool is_needless = enable ? extent_of(coroutine).base == guarded : are_mappings;
        if (!is_needless) coroutine->stack_protect(enable);
    }

    void free(sc_core::sc_cor* coroutine) {
        const Stack stack = extent_of(coroutine);
        if (!are_mappings || count == MOST_SPARES || !clear(stack)) return delete coroutine;
        Interception unmapping(stack.base, stack.size);
        delete coroutine;
        if (unmapping.has_happened) spares[count++] = stack;
    }

private:
    static constexpr std::size_t MOST_SPARES = 64;
    // Most threads use no more, and so get no page fault.
    static constexpr std::size_t RESIDENT = 3 * PAGE;

    Stack spares[MOST_SPARES];
    std::size_t count;
    bool are_mappings;
    char* guarded;

    // Without a stack of this size it gives up another, so spares never add to the most there were.
    char* take(std::size_t size) {
        if (count == 0) return nullptr;
        Stack* const last = &spares[--count];
        for (Stack* spare = last + 1; spare != spares;)
            if ((--spare)->size == size) return std::exchange(*spare, *last).base;
        munmap(last->base, last->size);
        return nullptr;
    }

    // Fails for locked pages.
    static bool clear(const Stack& stack) {
        const std::size_t rest = stack.size - std::min(RESIDENT, stack.size - PAGE);
        const int saved_errno = errno;
        if (syscall(SYS_madvise, stack.base, rest, long{MADV_DONTNEED}) != 0)
            return errno = saved_errno, false;
        std::memset(stack.base + rest, 0, stack.size - rest);
        return true;
    }
};
Stacks stacks;

} // namespace
} // namespace tweto
