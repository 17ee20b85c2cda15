// Finds the calls of a loaded library, and a shared kernel's own functions wherever it stands in
// the loader's search.
#pragma once
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

namespace tweto {
namespace {

link_map* image_of(const void* address) {
    Dl_info info;
    void* image = nullptr;
    return dladdr1(address, &info, &image, RTLD_DL_LINKMAP) ? static_cast<link_map*>(image)
                                                            : nullptr;
}

class Imports {
public:
    explicit Imports(const link_map* image) : image(image) {}

    // The word through which the image calls `name`, or null.
    void** slot_of(const char* name) const {
        void** slot = slot_in(DT_JMPREL, DT_PLTRELSZ, name);
        return slot ? slot : slot_in(DT_RELA, DT_RELASZ, name);
    }

private:
    Elf64_Xword dynamic(Elf64_Sxword tag) const {
        for (Elf64_Dyn* entry = image->l_ld; entry->d_tag != DT_NULL; ++entry)
            if (entry->d_tag == tag) return entry->d_un.d_val;
        return 0;
    }

    // The loader relocates these in place, unless they are read-only.
    template <class T> const T* table(Elf64_Sxword tag) const {
        Elf64_Addr given = dynamic(tag);
        return reinterpret_cast<const T*>(given < image->l_addr ? given + image->l_addr : given);
    }

    void** slot_in(Elf64_Sxword list, Elf64_Sxword size, const char* name) const {
        auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
        auto* names = table<char>(DT_STRTAB);
        auto* it = table<Elf64_Rela>(list);
        for (auto* end = it + dynamic(size) / sizeof *it; it != end; ++it)
            if (std::strcmp(names + symbols[ELF64_R_SYM(it->r_info)].st_name, name) == 0)
                return reinterpret_cast<void**>(image->l_addr + it->r_offset);
        return nullptr;
    }

    const link_map* image;
};

class SharedKernel {
public:
    // Nothing but the kernel defines this function or takes its address.
    SharedKernel()
        : image(image_of(
              dlsym(RTLD_DEFAULT, "_ZN7sc_core18sc_module_registry16elaboration_doneEv"))) {}

    ~SharedKernel() { dlerror(); }

    bool exists() const {
        return image && *image->l_name && image != image_of(reinterpret_cast<void*>(&image_of));
    }

    void* find(const char* name) const { return find_from(image->l_name, name); }

    void** slot_of(const char* name) const { return Imports(image).slot_of(name); }

    // Whether a call through `slot`, which may not be bound yet, could miss every hook.
    bool reaches_itself(void** slot, const char* name) const {
        void *own = find(name), *global = find_from(nullptr, name);
        return *slot == own || (image_of(*slot) == image && (!global || global == own));
    }

private:
    static void* find_from(const char* path, const char* name) {
        void* handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        void* found = handle ? dlsym(handle, name) : nullptr;
        if (handle) dlclose(handle);
        return found;
    }

    link_map* image;
};

// The function that a hook stands in front of.
void* next_definition(const char* name) {
    void* next = dlsym(RTLD_NEXT, name);
    return next ? next : SharedKernel().find(name);
}

// With -z now, the loader has made the slot's page read-only.
void write_slot(void** slot, void* value) {
    constexpr Elf64_Addr page_size = 4096;
    auto is_protected = [](dl_phdr_info* image, std::size_t, void* page) {
        for (auto* it = image->dlpi_phdr; it != image->dlpi_phdr + image->dlpi_phnum; ++it) {
            Elf64_Addr start = image->dlpi_addr + it->p_vaddr, end = start + it->p_memsz;
            Elf64_Addr page_end = reinterpret_cast<Elf64_Addr>(page) + page_size;
            if (it->p_type == PT_GNU_RELRO && start < page_end && page_end <= end) return 1;
        }
        return 0;
    };
    auto* page = reinterpret_cast<void*>(reinterpret_cast<Elf64_Addr>(slot) & -page_size);
    bool was_protected = dl_iterate_phdr(is_protected, page) != 0;
    if (was_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    *slot = value;
    if (was_protected) mprotect(page, page_size, PROT_READ);
}

} // namespace
} // namespace tweto
