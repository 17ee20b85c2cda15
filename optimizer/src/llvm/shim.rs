//! The functions in `optimizer/shim/`.

use llvm_sys::prelude::*;
use llvm_sys::target_machine::LLVMTargetMachineRef;
use std::ffi::{c_char, c_int, c_uint, c_void};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Term {
    pub index: LLVMValueRef,
    pub stride: i64,
    pub bound: u64,
}

unsafe extern "C" {
    pub fn tweto_split_gep(
        module: LLVMModuleRef,
        gep: LLVMValueRef,
        constant: *mut i64,
        terms: *mut Term,
        room: c_int,
    ) -> c_int;
    pub fn tweto_unsigned_max(module: LLVMModuleRef, value: LLVMValueRef) -> u64;
    pub fn tweto_is_unlikely(branch: LLVMValueRef, successor: c_uint) -> bool;
    pub fn tweto_may_write(instruction: LLVMValueRef) -> bool;
    pub fn tweto_is_inert(value: LLVMValueRef) -> bool;
    pub fn tweto_is_static_alloca(value: LLVMValueRef) -> bool;
    pub fn tweto_demangle(name: *const c_char) -> *mut c_char;

    pub fn tweto_continue_at(function: LLVMValueRef, block: u32) -> LLVMValueRef;
    pub fn tweto_add_way_back(function: LLVMValueRef, withdrawn: LLVMValueRef);
    pub fn tweto_materialize(function: LLVMValueRef) -> bool;
    pub fn tweto_copy_body(
        to: LLVMValueRef,
        from: LLVMValueRef,
        pairs: *const LLVMValueRef,
        count: usize,
    );
    pub fn tweto_hide_locals(module: LLVMModuleRef);
    pub fn tweto_declare_only(
        module: LLVMModuleRef,
        functions: *const LLVMValueRef,
        count: usize,
        keeps_variables: bool,
    ) -> bool;
    pub fn tweto_copy_signature(to: LLVMValueRef, from: LLVMValueRef);
    pub fn tweto_set_callee(call: LLVMValueRef, callee: LLVMValueRef);
    pub fn tweto_change_to_call(call: LLVMValueRef) -> LLVMValueRef;
    pub fn tweto_inline(call: LLVMValueRef) -> bool;
    pub fn tweto_version_call(
        call: LLVMValueRef,
        condition: LLVMValueRef,
        branch: *mut LLVMValueRef,
    ) -> LLVMValueRef;
    pub fn tweto_split_before(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn tweto_split_normal_edge(invoke: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn tweto_remove_unreachable(function: LLVMValueRef);
    pub fn tweto_demote(blocks: *const LLVMBasicBlockRef, count: usize);
    pub fn tweto_copy_blocks(
        blocks: *const LLVMBasicBlockRef,
        count: usize,
        copies: *mut LLVMBasicBlockRef,
    );

    pub fn tweto_keep_native_semantics(copy: LLVMValueRef, original: LLVMValueRef, is_helper: bool);
    pub fn tweto_distrust_declaration(function: LLVMValueRef);

    pub fn tweto_add_doubtful_slot(module: LLVMModuleRef, name: *const c_char) -> LLVMValueRef;
    pub fn tweto_resolve_doubtful_slots(module: LLVMModuleRef);

    pub fn tweto_number_in(value: LLVMValueRef, kind: *const c_char) -> i64;
    pub fn tweto_add_probe(
        before: LLVMValueRef,
        prefix: u8,
        operands: *const LLVMValueRef,
        count: usize,
    );
    pub fn tweto_define_exported(declared: LLVMValueRef, size: u64);

    pub fn tweto_start_lines(module: LLVMModuleRef);
    pub fn tweto_locate(instruction: LLVMValueRef);
    pub fn tweto_complete_lines(
        function: LLVMValueRef,
        symbol: *const c_char,
        file: *const c_char,
        replaces: bool,
    );
    pub fn tweto_verify(module: LLVMModuleRef, has_dropped_lines: *mut bool) -> *mut c_char;

    pub fn tweto_new_runner(machine: LLVMTargetMachineRef) -> *mut c_void;
    pub fn tweto_signed_range(
        runner: *mut c_void,
        integer: LLVMValueRef,
        place: LLVMValueRef,
        ends: *mut [i64; 2],
    );
    pub fn tweto_frequency(runner: *mut c_void, block: LLVMBasicBlockRef) -> f64;
    pub fn tweto_forget_analyses(runner: *mut c_void);
    pub fn tweto_run_passes(
        runner: *mut c_void,
        function: LLVMValueRef,
        pipeline: *const c_char,
    ) -> bool;
}
