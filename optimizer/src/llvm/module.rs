use super::{Block, Function, Type, Value, c_string, chain, context, message, shim};
use anyhow::{Result, bail, ensure};
use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

const TRIPLE: &CStr = c"x86_64-pc-linux-gnu";

#[derive(Clone, Copy)]
pub(crate) struct Module(pub(super) LLVMModuleRef);

impl Module {
    /// Function bodies are read on demand, by [`Function::materialize`].
    pub fn load_lazily(bitcode: &[u8]) -> Option<Module> {
        let (start, size, mut module) = (bitcode.as_ptr().cast(), bitcode.len(), null_mut());
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, size, c"".as_ptr());
            (LLVMGetBitcodeModuleInContext2(context(), buffer, &mut module) == 0)
                .then_some(Module(module))
        }
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        chain(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction).map(Function)
    }

    pub fn variables(self) -> impl Iterator<Item = Value> {
        chain(unsafe { LLVMGetFirstGlobal(self.0) }, LLVMGetNextGlobal).map(Value)
    }

    pub fn function(self, name: &str) -> Option<Function> {
        Value::optional(unsafe { LLVMGetNamedFunction(self.0, c_string(name).as_ptr()) })
            .and_then(Value::as_function)
    }

    /// A name that is taken gets a suffix.
    pub fn add_function(self, name: &str, ty: Type) -> Function {
        Function(unsafe { LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0) })
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        let found = unsafe { LLVMGetNamedGlobal(self.0, c_string(name).as_ptr()) };
        (!found.is_null()).then_some(Value(found))
    }

    /// Declares memory of unknown size that lies elsewhere.
    pub fn add_external(self, name: &str, alignment: u32) -> Value {
        let ty = Type::int(8).array(0).0;
        let global = unsafe { LLVMAddGlobal(self.0, ty, c_string(name).as_ptr()) };
        unsafe { LLVMSetAlignment(global, alignment) };
        Value(global)
    }

    /// Declares an address that LLVM does not take for an object of its own.
    pub fn add_doubtful_slot(self, name: &str) -> Value {
        Value(unsafe { shim::tweto_add_doubtful_slot(self.0, c_string(name).as_ptr()) })
    }

    /// Turns those into external variables. No pass may run after this.
    pub fn resolve_doubtful_slots(self) {
        unsafe { shim::tweto_resolve_doubtful_slots(self.0) }
    }

    /// Memory of the module's own, which starts as zeros.
    pub fn add_variable(self, name: &str, size: u64) -> Value {
        self.define(name, Type::int(8).array(size).zero())
    }

    pub fn add_constant(self, name: &str, contents: Value) -> Value {
        let global = self.define(name, contents);
        unsafe { LLVMSetGlobalConstant(global.0, 1) };
        global
    }

    fn define(self, name: &str, contents: Value) -> Value {
        unsafe {
            let global = LLVMAddGlobal(self.0, contents.ty().0, c_string(name).as_ptr());
            LLVMSetInitializer(global, contents.0);
            LLVMSetLinkage(global, llvm_sys::LLVMLinkage::LLVMInternalLinkage);
            LLVMSetAlignment(global, 8);
            Value(global)
        }
    }

    /// Turns the external variable `name` into one of the module's own, which the plugin can find.
    pub fn define_exported(self, name: &str, size: u64) {
        if let Some(declared) = self.variable(name) {
            unsafe { shim::tweto_define_exported(declared.0, size) }
        }
    }

    pub fn has_symbol(self, name: &str) -> bool {
        let alias = unsafe { LLVMGetNamedGlobalAlias(self.0, name.as_ptr().cast(), name.len()) };
        self.function(name).is_some() || self.variable(name).is_some() || !alias.is_null()
    }

    pub fn size_of(self, ty: Type) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn stored_size(self, ty: Type) -> u64 {
        unsafe { LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn bitcode(self) -> Vec<u8> {
        take_buffer(unsafe { llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.0) })
    }

    /// Lets other objects of the same library use what is internal.
    pub fn hide_locals(self) {
        unsafe { shim::tweto_hide_locals(self.0) }
    }

    /// Reads a lazily loaded module, but only declares the functions that are not `wanted`, and the
    /// variables unless `with_variables`.
    pub fn keep_only(self, wanted: impl Fn(Function) -> bool, with_variables: bool) -> bool {
        let others: Vec<_> = self.functions().filter(|&f| !wanted(f)).map(|f| f.0).collect();
        unsafe { shim::tweto_declare_only(self.0, others.as_ptr(), others.len(), with_variables) }
    }

    pub fn verify(self) -> Result<()> {
        let mut has_dropped_lines = false;
        let text = unsafe { shim::tweto_verify(self.0, &mut has_dropped_lines) };
        let (is_valid, text) = (text.is_null(), message(text));
        if has_dropped_lines {
            log::warn!("the source lines are invalid, so the code has none");
        }
        ensure!(is_valid, "it made invalid code: {}", text.lines().next().unwrap_or_default());
        Ok(())
    }
}

/// The host CPU, with LLVM's passes and code generator for it.
pub(crate) struct Machine {
    machine: LLVMTargetMachineRef,
    runner: *mut c_void,
    pub cpu: String,
    /// Each as `+name` or `-name`. The later word wins.
    pub features: String,
}

impl Machine {
    /// `absent` removes features, as in `-avx512f,-sha`.
    pub fn host(absent: &str) -> Result<Machine> {
        static INITIALISE: std::sync::Once = std::sync::Once::new();
        INITIALISE.call_once(|| unsafe {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
            LLVMInitializeX86AsmParser();
            let options = [
                c"tweto",
                // The default way to follow variables is slow even where there are none.
                c"-experimental-debug-variable-locations=false",
                // Merging the like ends of branches turns the constants of each back into variables.
                c"-sink-common-insts=false",
                // A loop with whole transactions inlined has no registers to spare for the counters
                // that strength reduction adds.
                c"-disable-lsr",
            ]
            .map(CStr::as_ptr);
            LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr());
        });
        unsafe {
            let (mut target, mut error) = (null_mut(), null_mut());
            if LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut error) != 0 {
                bail!("LLVM cannot compile for x86-64: {}", message(error));
            }
            let cpu = message(LLVMGetHostCPUName());
            // On most CPUs these instructions are slower than the loads and stores that they replace.
            let tuning = "+prefer-no-gather,+prefer-no-scatter";
            let features = [&message(LLVMGetHostCPUFeatures()), tuning, absent].join(",");
            let features = features.trim_end_matches(',').to_owned();
            let machine = LLVMCreateTargetMachine(
                target,
                TRIPLE.as_ptr(),
                c_string(&cpu).as_ptr(),
                c_string(&features).as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            );
            Ok(Machine { machine, runner: shim::tweto_new_runner(machine), cpu, features })
        }
    }

    pub fn new_module(&self) -> Module {
        unsafe {
            let module = LLVMModuleCreateWithNameInContext(c"tweto".as_ptr(), context());
            LLVMSetTarget(module, TRIPLE.as_ptr());
            LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(self.machine));
            shim::tweto_start_lines(module);
            Module(module)
        }
    }

    /// Runs function passes, written as for `opt -passes`.
    pub fn run(&self, function: Function, pipeline: &str) {
        let text = c_string(pipeline);
        let parsed = unsafe { shim::tweto_run_passes(self.runner, function.0, text.as_ptr()) };
        assert!(parsed, "LLVM does not know the pipeline {pipeline}");
    }

    /// Lends `work` LLVM's analysis of the values that integers can have. It may add instructions
    /// and change addresses, but must leave blocks and integers alone.
    pub fn with_ranges(&self, work: impl FnOnce(&Ranges)) {
        work(&Ranges(self.runner));
        unsafe { shim::tweto_forget_analyses(self.runner) }
    }

    /// How often each block runs for each entry of `function`, by the branch weights.
    pub fn frequencies(&self, function: Function) -> HashMap<Block, f64> {
        let of = |block: Block| (block, unsafe { shim::tweto_frequency(self.runner, block.0) });
        let frequencies = function.blocks().map(of).collect();
        unsafe { shim::tweto_forget_analyses(self.runner) };
        frequencies
    }

    pub fn run_on_module(&self, module: Module, pipeline: &str) -> Result<()> {
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
            let error = LLVMRunPasses(module.0, c_string(pipeline).as_ptr(), self.machine, options);
            LLVMDisposePassBuilderOptions(options);
            if !error.is_null() {
                let text = LLVMGetErrorMessage(error);
                let reason = CStr::from_ptr(text).to_string_lossy().into_owned();
                LLVMDisposeErrorMessage(text);
                bail!("LLVM refused the pipeline {pipeline}: {reason}");
            }
        }
        Ok(())
    }

    pub fn emit_object(&self, module: Module) -> Result<Vec<u8>> {
        let (kind, mut error, mut buffer) =
            (LLVMCodeGenFileType::LLVMObjectFile, null_mut(), null_mut());
        unsafe {
            let (machine, module) = (self.machine, module.0);
            if LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &mut error, &mut buffer)
                != 0
            {
                bail!("LLVM could not generate code: {}", message(error));
            }
        }
        Ok(take_buffer(buffer))
    }
}

pub(crate) struct Ranges(*mut c_void);

impl Ranges {
    /// The least and the greatest signed value that `integer` can have when `place` runs.
    pub fn of(&self, integer: Value, place: Value) -> Option<[i64; 2]> {
        integer.ty().int_bits().filter(|&bits| bits <= 64)?;
        let mut ends = [0; 2];
        unsafe { shim::tweto_signed_range(self.0, integer.0, place.0, &mut ends) };
        Some(ends)
    }
}

fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    unsafe {
        let start = LLVMGetBufferStart(buffer).cast();
        let bytes = std::slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}
