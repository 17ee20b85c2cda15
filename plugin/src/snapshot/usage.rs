//! What glibc's allocator says that it holds. With another allocator, that is nothing.

pub(crate) struct Usage {
    pub heap_bytes: u64,
    pub mapped_blocks: usize,
    pub mapped_bytes: u64,
}

/// Before glibc 2.33 the counts have 32 bits. One that has wrapped matches no heap.
pub(crate) fn of_malloc() -> Usage {
    // SAFETY: the name is a C string, the function has this type, and no call changes the heap.
    unsafe {
        let newer: Option<unsafe extern "C" fn() -> libc::mallinfo2> =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr()));
        let [heap, blocks, mapped] = match newer.map(|function| function()) {
            Some(info) => [info.arena, info.hblks, info.hblkhd],
            None => {
                // The model must not hear of the failed search.
                libc::dlerror();
                let info = libc::mallinfo();
                [info.arena, info.hblks, info.hblkhd].map(|count| count.cast_unsigned() as usize)
            }
        };
        Usage { heap_bytes: heap as u64, mapped_blocks: blocks, mapped_bytes: mapped as u64 }
    }
}
