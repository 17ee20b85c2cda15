// Notices tools that watch the program's code, and would miss what Tweto runs in its place.
#pragma once
#include <cstring>
#include <link.h>

extern "C" [[gnu::weak]] void __msan_init();

namespace tweto {
namespace {

bool has_memory_sanitizer() { return __msan_init != nullptr; }

// `wrapper/embed/embed.cpp` leaves this note in place of an instrumented unit's bitcode.
// `plugin/src/snapshot/images/notes.rs` says why the segment's alignment is ignored.
bool marks_instrumented_code(const char* notes, std::size_t size) {
    constexpr char owner[] = "TwetoNo";
    auto padded = [](std::size_t length) { return (length + 3) / 4 * 4; };
    for (std::size_t at = 0; at + sizeof(Elf64_Nhdr) + sizeof owner <= size;) {
        auto* note = reinterpret_cast<const Elf64_Nhdr*>(notes + at);
        if (note->n_namesz == sizeof owner && std::memcmp(note + 1, owner, sizeof owner) == 0)
            return true;
        const bool is_gap = note->n_namesz == 0;
        at += is_gap ? 4 : sizeof *note + padded(note->n_namesz) + padded(note->n_descsz);
    }
    return false;
}

bool has_instrumented_code() {
    auto visit = [](dl_phdr_info* image, std::size_t, void*) {
        for (auto* it = image->dlpi_phdr; it != image->dlpi_phdr + image->dlpi_phnum; ++it) {
            auto* start = reinterpret_cast<const char*>(image->dlpi_addr + it->p_vaddr);
            if (it->p_type == PT_NOTE && marks_instrumented_code(start, it->p_memsz)) return 1;
        }
        return 0;
    };
    return dl_iterate_phdr(visit, nullptr) != 0;
}

} // namespace
} // namespace tweto
