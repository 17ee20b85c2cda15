//! The Rust side of `runtime/kernel.h`. cxx checks the enums against the header. The structs are
//! mirrored, since the runtime is compiled on users' machines without cxx's generated headers.

#![allow(clippy::missing_safety_doc, reason = "the header has the contracts")]

use cxx::{ExternType, kind::Trivial, type_id};
use std::ffi::c_char;

pub use bridge::{Category, Kernel, Role, Shape};

#[cxx::bridge(namespace = "tweto")]
mod bridge {
    #[repr(u64)]
    enum Category {
        Other,
        Module,
        Port,
        Export,
        Channel,
        EventQueue,
        Vector,
        Method,
        Thread,
        CThread,
    }

    #[repr(u64)]
    enum Shape {
        Pointer,
        Flag,
        BoundPointer,
        Capacity,
        Interfaces,
        Elements,
        Table,
        Binders,
        Member,
        Callback,
        Owner,
        UncheckedOwner,
        Functor,
    }

    #[repr(u64)]
    enum Role {
        Equivalent,
        DeferredConstructor,
        DeferredDestructor,
        DeferredAccessor,
        Scheduler,
        Native,
        WhereHot,
        LastResort,
    }

    unsafe extern "C++" {
        include!("tweto-bridge/runtime/kernel.h");

        type Kernel;
        type Category;
        type Shape;
        type Role;
        type Object = super::Object;
        type Entry = super::Entry;
        type Field = super::Field;
        type Helper = super::Helper;
        type Extent = super::Extent;

        fn mismatch(self: &Kernel) -> *const c_char;
        fn child(self: &Kernel, parent: u64, index: usize) -> u64;
        fn describe(self: &Kernel, object: u64) -> Object;
        fn field(self: &Kernel, index: usize) -> Field;
        fn counter(self: &Kernel, index: usize) -> u64;
        fn tick_seconds(self: &Kernel) -> f64;
        fn entry(self: &Kernel, process: u64) -> Entry;
        fn bound_call(self: &Kernel, process: u64) -> Extent;
        fn set_entry(self: &Kernel, process: u64, function: u64);
        fn stack_size(self: &Kernel, process: u64) -> usize;
        fn grow_stack(self: &Kernel, process: u64, bytes: usize);
        fn helper(self: &Kernel, index: usize) -> Helper;
        fn constant(self: &Kernel, index: usize) -> Extent;
        fn changing(self: &Kernel, index: usize) -> Extent;
        fn extension_count(self: &Kernel) -> u64;
        fn unwinder(self: &Kernel) -> u64;
        fn adopt_payload(self: &Kernel) -> u64;
        fn has_spare_memory(self: &Kernel, bytes: usize) -> bool;
        fn high_copy(self: &Kernel, file: i32) -> i32;
        fn sees_all_protection(self: &Kernel) -> bool;
        fn set_page_listener(self: &Kernel, function: u64);
        fn some_text(self: &Kernel) -> u64;
        unsafe fn keep_stock_scheduler(self: &Kernel, reason: *const c_char);
        fn scheduler_mismatch(self: &Kernel) -> *const c_char;
        fn wait_horizon(self: &Kernel, index: usize) -> u64;
        fn phase(self: &Kernel, index: usize) -> u64;
        fn entrance(self: &Kernel, index: usize) -> u64;
        fn set_phase(self: &Kernel, index: usize, function: u64);
        fn fanout_function(self: &Kernel, index: usize) -> u64;
        fn set_spawn_listener(self: &Kernel, function: u64, stack_growth: usize);
        fn is_elaborated(self: &Kernel, process: u64) -> bool;
        fn attention(self: &Kernel) -> u64;
        fn transfer_hook(self: &Kernel) -> u64;
        fn set_attendant(self: &Kernel, serve: u64, at_loop: u64, spare_stack: usize);
        fn adopt_scheduler(self: &Kernel);
        fn withdraw(self: &Kernel);
    }
}

#[repr(C)]
pub struct Object {
    pub name: *const c_char,
    pub category: Category,
    pub whole: u64,
}

#[repr(C)]
pub struct Entry {
    pub host: u64,
    pub function: u64,
    pub adjustment: i64,
}

#[repr(C)]
pub struct Field {
    pub prefix: *const c_char,
    pub offset: u64,
    pub shape: Shape,
}

#[repr(C)]
pub struct Helper {
    pub real: u64,
    pub body: u64,
    pub role: Role,
}

#[repr(C)]
pub struct Extent {
    pub start: u64,
    pub size: u64,
}

macro_rules! mirror {
    ($($name:ident: $id:literal, $size:literal;)*) => {$(
        const _: () = assert!(size_of::<$name>() == $size);
        // SAFETY: both sides are plain structs of eight-byte members, with their size asserted.
        unsafe impl ExternType for $name {
            type Id = type_id!($id);
            type Kind = Trivial;
        }
    )*};
}

mirror! {
    Object: "tweto::Object", 24;
    Entry: "tweto::Entry", 24;
    Field: "tweto::Field", 24;
    Helper: "tweto::Helper", 24;
    Extent: "tweto::Extent", 16;
}
