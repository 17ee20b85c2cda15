// The images that are loaded when elaboration ends. `unloading.h` keeps their addresses for them.
#pragma once
#include "own_memory.h"
#include <link.h>

namespace tweto {
namespace {

struct KnownImage {
    Elf64_Addr start, end;
};

// Ends in an empty one.
KnownImage* known_images;

void remember_images() {
    std::size_t count = 0;
    auto tally = [](dl_phdr_info*, std::size_t, void* count) {
        return ++*static_cast<std::size_t*>(count), 0;
    };
    dl_iterate_phdr(tally, &count);
    auto visit = [](dl_phdr_info* image, std::size_t, void* left) {
        KnownImage known{~Elf64_Addr{0}, 0};
        for (auto* it = image->dlpi_phdr; it != image->dlpi_phdr + image->dlpi_phnum; ++it) {
            if (it->p_type != PT_LOAD) continue;
            Elf64_Addr start = image->dlpi_addr + it->p_vaddr;
            if (start < known.start) known.start = start & -PAGE;
            known.end = start + it->p_memsz;
        }
        std::size_t index = --*static_cast<std::size_t*>(left);
        known_images[index] = known;
        return int(index == 0);
    };
    if ((known_images = map_own<KnownImage>(count + 1))) dl_iterate_phdr(visit, &count);
}

} // namespace
} // namespace tweto
