//! Turns the finished module into a shared object.

use crate::llvm::{Machine, Module};
use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};
use std::process::Command;
use std::time::Instant;

/// For a return address, and for the red zone and realignment that a frame's size leaves out.
const FRAME_OVERHEAD: u64 = 256;

pub(crate) fn optimise(machine: &Machine, module: Module) -> Result<()> {
    let started = Instant::now();
    machine.run_on_module(module, "globaldce")?;
    module.verify()?;
    let size = || module.functions().map(|function| function.size()).sum::<usize>();
    let before = size();
    machine.run_on_module(module, "default<O3>")?;
    log::info!("O3 took {before} instructions to {} in {:?}", size(), started.elapsed());
    module.verify()
}

/// Returns the shared object and the total size of its frames.
pub(crate) fn link(machine: &Machine, module: Module) -> Result<(Vec<u8>, u64)> {
    let started = Instant::now();
    let object = machine.emit_object(module)?;
    log::info!("generating code took {:?}", started.elapsed());
    let folder = tempfile::tempdir().or_else(|_| tempfile::tempdir_in("/dev/shm"));
    let folder = folder.context("cannot make a temporary folder")?;
    std::fs::write(folder.path().join("code.o"), &object).context("cannot write the object")?;
    let output = Command::new("ld.lld-19")
        .current_dir(&folder)
        .args(["-shared", "--eh-frame-hdr", "-z", "now", "-z", "noexecstack", "--threads=1"])
        .args(["code.o", "-o", "code.so"])
        .output()
        .context("cannot run ld.lld-19; install Debian's lld-19")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok((std::fs::read(folder.path().join("code.so"))?, total_frames(&object)?))
}

/// Each record of `.stack_sizes` is a function's address and its frame size in LEB128.
fn total_frames(object: &[u8]) -> Result<u64> {
    let mut total = 0;
    for section in object::File::parse(object)?.sections() {
        let mut records = if section.name()? == ".stack_sizes" { section.data()? } else { &[] };
        while let Some(rest) = records.get(8..) {
            let length = 1 + rest.iter().take_while(|&byte| byte & 0x80 != 0).count();
            let digits = rest.get(..length).context("a frame size is cut short")?;
            let size = digits.iter().rev().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f));
            total += size + FRAME_OVERHEAD;
            records = &rest[length..];
        }
    }
    Ok(total.next_multiple_of(4096))
}
