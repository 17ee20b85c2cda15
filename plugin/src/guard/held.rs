//! Values that must be dropped even if the work is abandoned: files, locks and child processes.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// More than the plugin ever holds at once.
const CAPACITY: usize = 16;

type Listed = Option<(*mut (), unsafe fn(*mut ()))>;

thread_local! {
    static LIST: [Cell<Listed>; CAPACITY] = const { [const { Cell::new(None) }; CAPACITY] };
}

/// `T`'s destructor must not allocate.
pub(crate) struct Held<T>(NonNull<T>);

impl<T> Held<T> {
    pub fn new(value: T) -> Held<T> {
        unsafe fn drop_box<T>(value: *mut ()) {
            // SAFETY: by the promise of `drop_all`'s caller.
            drop(unsafe { Box::from_raw(value.cast::<T>()) });
        }
        let value = NonNull::from(Box::leak(Box::new(value)));
        LIST.with(|list| {
            let place = list.iter().find(|place| place.get().is_none());
            place.expect("the list has room").set(Some((value.as_ptr().cast(), drop_box::<T>)));
        });
        Held(value)
    }
}

/// # Safety
/// No `Held` of this thread may be used or dropped afterwards.
pub(super) unsafe fn drop_all() {
    LIST.with(|list| {
        for (value, drop_box) in list.iter().rev().filter_map(Cell::take) {
            // SAFETY: by the caller's promise.
            unsafe { drop_box(value) };
        }
    });
}

impl<T> Drop for Held<T> {
    fn drop(&mut self) {
        let is_this = |(value, _): (*mut (), _)| value == self.0.as_ptr().cast();
        LIST.with(|list| list.iter().find(|it| it.get().is_some_and(is_this)).map(Cell::take));
        // SAFETY: the value came from a box, and is no longer listed.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this is the value's only owner.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { self.0.as_mut() }
    }
}
