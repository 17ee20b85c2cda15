//! Turns the finished module into a shared object.
//!
//! After one pass over the whole module, its functions are shared out among threads. Each thread
//! has its own LLVM context, runs O3 on its share and generates an object.

use crate::llvm::{Function, Machine, Module, Opcode};
use crate::world::SLOT_PREFIX;
use anyhow::{Context, Result, anyhow, ensure};
use gimli::{EndianSlice, LittleEndian, Reader};
use object::{Object, ObjectSection};
use std::collections::{HashMap, HashSet};
use std::process::Command;
use tweto_protocol::manifest::OFFSET_MARK;
use tweto_protocol::wire::{Guidance, Job};

/// Where the code asks to be loaded: far below the program's mappings, whose gaps then do not depend
/// on when that happens. The system ignores a wish that it cannot grant.
const IMAGE_BASE: u64 = 0x7d00_0000_0000;
/// A run that switches again loads more code, so there are this many places, this far apart.
const PLACES: u64 = 4096;
const SPACING: u64 = 1 << 26;
/// For a return address, and for the red zone and realignment that a frame's size leaves out.
const FRAME_OVERHEAD: u64 = 256;
/// What passes can learn across calls, while every callee is still in view.
const ACROSS_CALLS: &str = "globaldce,ipsccp,globalopt,deadargelim,cgscc(function-attrs)";
/// A thread is worth starting for this many instructions.
const SHARE: usize = 1000;
const MAX_THREADS: usize = 8;

pub(crate) struct Emitted {
    pub shared_object: Vec<u8>,
    /// The total size of all frames.
    pub stack: u64,
    /// The final IR of each function, by name, if it was asked for.
    pub listings: HashMap<String, String>,
}

pub(crate) fn prepare(machine: &Machine, module: Module) -> Result<()> {
    machine.run_on_module(module, "globaldce")?;
    module.verify()?;
    machine.run_on_module(module, ACROSS_CALLS)
}

pub(crate) fn emit(module: Module, job: &Job) -> Result<Emitted> {
    let (absent_features, wants_listings) = (&job.cpu, job.emit_ir.is_some());
    // A simulation that is running keeps a core.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let shares = share_out(module, cores - usize::from(job.background_limit.is_some()));
    module.hide_locals();
    let bitcode = module.bitcode();
    let parts: Result<Vec<_>> = std::thread::scope(|scope| {
        let start = |(index, share)| {
            let (bitcode, thread) = (&bitcode, std::thread::Builder::new());
            let work = move || {
                compile(
                    &Machine::host(absent_features)?,
                    bitcode,
                    share,
                    index == 0,
                    wants_listings,
                )
            };
            thread.stack_size(crate::server::STACK).spawn_scoped(scope, work)
        };
        let threads: Vec<_> = shares.iter().enumerate().map(start).collect();
        let finish = |thread: std::io::Result<std::thread::ScopedJoinHandle<_>>| {
            thread?.join().unwrap_or_else(|_| Err(anyhow!("the code generator panicked")))
        };
        threads.into_iter().map(finish).collect()
    });
    let (objects, listings): (Vec<_>, Vec<_>) = parts?.into_iter().unzip();
    let frames = objects.iter().map(|object| total_frames(object)).sum::<Result<u64>>()?;
    Ok(Emitted {
        shared_object: link(&objects, image_base(job))?,
        stack: frames.next_multiple_of(4096),
        listings: listings.into_iter().flatten().collect(),
    })
}

/// The names of each thread's functions.
fn share_out(module: Module, cores: usize) -> Vec<HashSet<String>> {
    let defined = module.functions().filter(|function| !function.is_declaration());
    let mut sizes: Vec<_> = defined.map(|function| (function.size(), function.name())).collect();
    sizes.sort();
    let total: usize = sizes.iter().map(|(size, _)| size).sum();
    let count = (total / SHARE).min(cores).min(sizes.len()).clamp(1, MAX_THREADS);
    log::info!("compiling {total} instructions on {count} threads");
    let mut shares = vec![(0, HashSet::new()); count];
    for (size, name) in sizes.into_iter().rev() {
        shares.sort_by_key(|share| share.0);
        shares[0].0 += size;
        shares[0].1.insert(name);
    }
    shares.into_iter().map(|(_, names)| names).collect()
}

type Part = (Vec<u8>, Vec<(String, String)>);

fn compile(
    machine: &Machine,
    bitcode: &[u8],
    share: &HashSet<String>,
    is_first: bool,
    lists: bool,
) -> Result<Part> {
    let module = Module::load_lazily(bitcode).context("LLVM cannot read its own bitcode")?;
    ensure!(module.keep_only(|f| share.contains(&f.name()), is_first), "LLVM lost a function");
    machine.run_on_module(module, "default<O3>")?;
    module.resolve_doubtful_slots();
    name_compared_addresses(module);
    module.verify()?;
    let listed = module.functions().filter(|function| lists && !function.is_declaration());
    let listings = listed.map(|function: Function| (function.name(), function.print())).collect();
    Ok((machine.emit_object(module)?, listings))
}

/// Gives a symbol to each address that is compared with, so that a guard reads it from the table of
/// symbols rather than add an offset to a slot. LLVM would take the symbol for another object, so
/// this comes after its last pass.
fn name_compared_addresses(module: Module) {
    let tests = module.functions().flat_map(Function::instructions);
    for test in tests.filter(|i| i.is(Opcode::LLVMICmp)).collect::<Vec<_>>() {
        let compared = test.operand(1);
        let is_integer = compared.is_constant() && compared.is(Opcode::LLVMPtrToInt);
        let address = if is_integer { compared.operand(0) } else { compared };
        let is_offset = address.is_constant() && address.is(Opcode::LLVMGetElementPtr);
        if is_offset
            && address.operand(0).name().starts_with(SLOT_PREFIX)
            && let Some((offset, _)) = address.split_address(module)
        {
            let name = format!("{}{OFFSET_MARK}{offset}", address.operand(0).name());
            let symbol = module.variable(&name).unwrap_or_else(|| module.add_external(&name, 1));
            test.set_operand(1, if is_integer { symbol.constant_address_bits() } else { symbol });
        }
    }
}

/// A run's first code may come from the cache, so the count of switches alone would not do.
fn image_base(job: &Job) -> u64 {
    let work = if let Guidance::Observed(seen) = &job.guidance { seen.work() } else { 0 };
    IMAGE_BASE + work.wrapping_add(job.switches) % PLACES * SPACING
}

fn link(objects: &[Vec<u8>], base: u64) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().or_else(|_| tempfile::tempdir_in("/dev/shm"));
    let folder = folder.context("cannot make a temporary folder")?;
    let mut linker = Command::new("ld.lld-19");
    linker.args([
        "-shared",
        "-Bsymbolic",
        "--eh-frame-hdr",
        "--build-id=sha1",
        "-z",
        "now",
        "-z",
        "noexecstack",
        "--threads=1",
        &format!("--image-base={base:#x}"),
    ]);
    for (index, object) in objects.iter().enumerate() {
        let name = format!("{index}.o");
        std::fs::write(folder.path().join(&name), object).context("cannot write an object")?;
        linker.arg(name);
    }
    let output = linker.current_dir(&folder).args(["-o", "code.so"]).output();
    let output = output.context("cannot run ld.lld-19; install Debian's lld-19")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(std::fs::read(folder.path().join("code.so"))?)
}

/// Each record of `.stack_sizes` is a function's address and its frame size in LEB128.
fn total_frames(object: &[u8]) -> Result<u64> {
    let mut total = 0;
    for section in object::File::parse(object)?.sections() {
        let records = if section.name()? == ".stack_sizes" { section.data()? } else { &[] };
        let mut records = EndianSlice::new(records, LittleEndian);
        while !records.is_empty() {
            records.skip(8)?;
            total += records.read_uleb128()? + FRAME_OVERHEAD;
        }
    }
    Ok(total)
}
