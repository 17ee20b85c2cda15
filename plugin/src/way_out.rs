//! The way out of the plugin's work when memory runs out. `guard.rs` sets it.

use corosensei::Yielder;
use std::cell::Cell;

thread_local! {
    pub(crate) static WAY_OUT: Cell<*const Yielder<(), ()>> = const { Cell::new(std::ptr::null()) };
}

/// Leaves the work for good. Returns only if there is none.
pub(crate) fn abandon() {
    // SAFETY: the pointer is set only while its coroutine runs.
    if let Some(way_out) = unsafe { WAY_OUT.get().as_ref() } {
        way_out.suspend(());
    }
}
