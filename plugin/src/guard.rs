//! Runs the plugin's work so that neither a panic nor a failed allocation ends the simulation.
//!
//! Rust cannot unwind from an allocator. So the work runs as a coroutine, which a failed allocation
//! leaves for good. Its destructors then never run, apart from those of [`Held`] values.

mod held;
mod surroundings;

pub(crate) use held::Held;
pub(crate) use surroundings::keeping_errno;

use crate::allocator::{self, PAGE};
use crate::way_out::WAY_OUT;
use corosensei::stack::valgrind::ValgrindStackRegistration;
use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, Yielder};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use surroundings::Surroundings;

const STACK_SIZE: usize = 1 << 20;

/// Returns `None` after a panic, which the hook has reported, or after writing `out_of_memory` to
/// stderr. In the second case, what `work` borrows may be left half changed.
pub(crate) fn run<T>(out_of_memory: &str, work: impl FnOnce() -> T) -> Option<T> {
    let _surroundings = Surroundings::shield();
    let outer = WAY_OUT.get();
    let result = OwnStack::new().and_then(|stack| {
        let body = |way_out: &Yielder<(), ()>, ()| {
            WAY_OUT.set(way_out);
            catching_panics(work)
        };
        // SAFETY: the coroutine ends within this call. If it is abandoned, only the list of held
        // values points into its stack, since the plugin starts no thread.
        unsafe {
            let mut coroutine = Coroutine::with_stack_unchecked(stack, body);
            let result = coroutine.resume(()).as_return();
            WAY_OUT.set(outer);
            if result.is_none() {
                held::drop_all();
                coroutine.force_reset();
            }
            result
        }
    });
    if result.is_none() {
        let _ = std::io::stderr().write_all(out_of_memory.as_bytes());
    }
    result.flatten()
}

/// For entry points that allocate nothing, and must be quick.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

struct OwnStack {
    start: *mut u8,
    registration: ManuallyDrop<ValgrindStackRegistration>,
}

impl OwnStack {
    fn new() -> Option<OwnStack> {
        let start = allocator::map_pages(STACK_SIZE)?;
        let registration = ManuallyDrop::new(ValgrindStackRegistration::new(start, STACK_SIZE));
        let stack = OwnStack { start, registration };
        // SAFETY: the page is the new mapping's.
        let guarded = unsafe { libc::syscall(libc::SYS_mprotect, start, PAGE, 0i64) };
        (guarded == 0).then_some(stack)
    }
}

// SAFETY: the lowest page is a guard, and both ends are on a page boundary.
unsafe impl Stack for OwnStack {
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(STACK_SIZE)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.start as usize).unwrap_or(StackPointer::MIN)
    }
}

impl Drop for OwnStack {
    fn drop(&mut self) {
        // SAFETY: neither is used again.
        unsafe {
            ManuallyDrop::drop(&mut self.registration);
            allocator::unmap_pages(self.start, STACK_SIZE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    struct Counted<'c>(&'c Cell<u32>);

    impl Drop for Counted<'_> {
        fn drop(&mut self) {
            self.0.set(self.0.get() + 1);
        }
    }

    #[test]
    fn held_values_are_dropped_once_however_the_work_ends() {
        let endings: [(fn() -> usize, _); 3] = [
            (|| 7, Some(7)),
            (|| panic!("on purpose"), None),
            (|| std::hint::black_box(vec![0u8; 1 << 60]).len(), None),
        ];
        for (ending, expected) in endings {
            let drops = Cell::new(0);
            let result = run("", || {
                drop(Held::new(Counted(&drops)));
                let _held = [Held::new(Counted(&drops)), Held::new(Counted(&drops))];
                ending()
            });
            assert_eq!((result, drops.get()), (expected, 3));
        }
    }
}
