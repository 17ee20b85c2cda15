//! Tells what an image file holds, and whether a processor can run it. Each error continues a
//! sentence that begins with the file's name.

use super::elf::{self, Executable};
use crate::design::Instance;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

#[derive(Clone)]
pub enum Contents {
    Elf(Rc<Executable>),
    /// Its length.
    Raw(u64),
}

pub fn open(path: &Path, is_elf: Option<bool>) -> Result<Contents, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    file.by_ref().take(4).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.is_empty() {
        return Err("is empty".into());
    }
    let has_magic = bytes == object::elf::ELFMAG;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match (is_elf, has_magic, &*extension) {
        (None | Some(true), true, _) => {
            file.read_to_end(&mut bytes).map_err(unreadable)?;
            let executable =
                elf::parse(&bytes).map_err(|cause| format!("is a damaged ELF file: {cause}"));
            executable.map(Rc::new).map(Contents::Elf)
        }
        (Some(true), ..) | (None, _, "elf" | "axf") => Err("is not an ELF file".into()),
        (None, _, "c" | "s" | "cpp") => Err("is source code: list it under `sources`".into()),
        (None, _, "hex" | "ihex" | "srec" | "s19") => {
            Err("is a text format: convert it with `objcopy -O binary`, or add `format: raw`"
                .into())
        }
        _ => Ok(Contents::Raw(file.metadata().map_err(unreadable)?.len())),
    }
}

pub fn check_machine(executable: &Executable, initiator: &Instance) -> Result<(), String> {
    let (found, name) = (&executable.machine, &initiator.declared);
    let cause = match &initiator.model.machine {
        Some(wanted) if wanted != found => {
            format!("is for another machine: it is built for {found}, and {name} is {wanted}")
        }
        _ if executable.needs_floating_point && initiator.model.is_rv32() => format!(
            "is for another machine: it uses floating-point registers, which {name} lacks; build it with -march=rv32imc_zicsr -mabi=ilp32"
        ),
        _ if !executable.is_linked => "is an object file: link it first".into(),
        _ if executable.segments.is_empty() => "has nothing to load".into(),
        _ => return Ok(()),
    };
    Err(cause)
}
