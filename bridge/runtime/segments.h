// Says which loaded image an address lies in, and finds variables that have no symbol.
#pragma once
#include "kernel.h"
#include <cstring>
#include <initializer_list>
#include <link.h>

namespace tweto {
namespace {

struct Segment {
    // The image's. The executable has no name, and an address in no image has no headers.
    const char* path = "";
    const void* headers = nullptr;
    bool is_writable = false;
};

// The one that holds the eight bytes at `address`. dladdr would also search all symbols.
Segment segment_of(const void* address) {
    struct Search {
        Address word;
        Segment found;
    } search{reinterpret_cast<Address>(address), {}};
    auto visit = [](dl_phdr_info* image, std::size_t, void* data) {
        auto& [word, found] = *static_cast<Search*>(data);
        for (auto* it = image->dlpi_phdr; it != image->dlpi_phdr + image->dlpi_phnum; ++it) {
            const Address offset = word - (image->dlpi_addr + it->p_vaddr);
            if (it->p_type == PT_LOAD && offset < it->p_memsz && offset + 8 <= it->p_memsz)
                return found = {image->dlpi_name, image->dlpi_phdr, (it->p_flags & PF_W) != 0}, 1;
        }
        return 0;
    };
    dl_iterate_phdr(visit, &search);
    return search.found;
}

template <class Function> bool is_in_libc(Function* function) {
    return std::strstr(segment_of(reinterpret_cast<const void*>(function)).path, "/libc.so");
}

// A function's code holds the distance or the address of each variable that it uses. Returns the
// first such candidate that is writable and that `is_right`, or null.
template <class T, class Test> T* find_variable(const void* function, Test is_right) {
    constexpr std::size_t CODE_SIZE = 128;
    const auto* code = static_cast<const char*>(function);
    for (std::size_t at = 0; code && at < CODE_SIZE; ++at) {
        std::int32_t operand;
        std::memcpy(&operand, code + at, sizeof operand);
        const Address next = reinterpret_cast<Address>(code + at + sizeof operand);
        for (Address word : {next + operand, Address(operand)}) {
            auto* candidate = reinterpret_cast<T*>(word);
            if (word % 8 == 0 && segment_of(candidate).is_writable &&
                segment_of(reinterpret_cast<void*>(word + sizeof(T) - 8)).is_writable &&
                is_right(candidate))
                return candidate;
        }
    }
    return nullptr;
}

} // namespace
} // namespace tweto
