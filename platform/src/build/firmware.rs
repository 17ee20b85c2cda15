//! Builds firmware with clang and lld. A platform file chooses files, numbers and names, and never
//! an option or a line of code.

use super::simulator::joined;
use super::workshop::{Inputs, Step, Workshop};
use crate::diagnostics::{Diagnostics, quoted};
use crate::document::{Fields, Node};
use crate::isa::Isa;
use crate::quantity;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::PathBuf;

pub const KEYS: [&str; 6] = ["sources", "script", "include_dirs", "defines", "optimize", "address"];
pub const LEVELS: [&str; 7] = ["0", "1", "2", "3", "s", "z", "g"];

const MACHINE: &str = "riscv32";
const FLAGS: [&str; 7] = [
    "--target=riscv32-unknown-elf",
    "-mabi=ilp32",
    "-ffreestanding",
    "-fno-exceptions",
    "-Qunused-arguments",
    "-Wall",
    "-g",
];

#[derive(PartialEq, Eq, Hash)]
pub struct Firmware {
    sources: Vec<PathBuf>,
    script: Option<PathBuf>,
    options: Vec<OsString>,
}

impl Firmware {
    pub fn read(fields: &Fields, isa: Isa, errors: &mut Diagnostics) -> Option<Firmware> {
        let sources = fields.read_list("sources", source_file, errors);
        let folders = fields.read_list("include_dirs", Node::folder, errors);
        let script = fields.read_node("script", Node::file, errors);
        let level = fields.read("optimize", level, errors).unwrap_or("2");
        let mut options =
            vec![format!("-march={isa}_zicsr_zifencei").into(), format!("-O{level}").into()];
        options.extend(folders.iter().map(|(folder, _)| joined("-I", folder)));

        let node = fields.node;
        let listed = |key| node.get(key).map_or(0, |list| list.items().len());
        let mut is_sound = sources.len() == listed("sources")
            && folders.len() == listed("include_dirs")
            && script.is_some() == node.get("script").is_some();
        let key = format!("{}defines", fields.prefix);
        for (name, value) in
            node.get("defines").map(|all| all.entries(&key, errors)).unwrap_or_default()
        {
            let option = errors.accept(&value.at, &key, define(name, value));
            is_sound &= option.is_some();
            options.extend(option);
        }
        if let Some(address) = node.get("address").filter(|_| script.is_some()) {
            errors.error(
                &address.at,
                format!("{}address: the `script` sets the addresses", fields.prefix),
            );
        }
        if listed("sources") == 0 {
            errors.error(&node.at, format!("{}sources: the list is empty", fields.prefix));
            return None;
        }
        let sources = sources.into_iter().map(|(source, _)| source).collect();
        is_sound.then_some(Firmware { sources, script, options })
    }

    pub fn check_machine(machine: Option<&str>) -> Result<(), String> {
        let other = || format!("only firmware for a {MACHINE} core is built from `sources`");
        (machine == Some(MACHINE)).then_some(()).ok_or_else(other)
    }

    /// Without a script, the code is linked at `base`.
    pub fn build(&self, base: Option<u64>, workshop: &Workshop) -> Result<PathBuf> {
        let steps: Vec<_> = self.sources.iter().map(|source| self.compile(source)).collect();
        let (objects, faults): (Vec<_>, Vec<_>) =
            workshop.run_all(&steps).into_iter().partition(Result::is_ok);
        let faults: Vec<_> =
            faults.into_iter().filter_map(|fault| Some(format!("{:#}", fault.err()?))).collect();
        ensure!(faults.is_empty(), "{}", faults.join("\n"));

        let mut arguments: Vec<OsString> = objects.into_iter().flatten().map(Into::into).collect();
        match &self.script {
            Some(script) => {
                arguments.extend(script.parent().map(|folder| joined("-L", folder)));
                arguments.push(joined("--script=", script));
            }
            None => {
                let base = base
                    .context("there is no memory to link for: give a `script` or an `address`")?;
                arguments.extend(["--omagic".into(), format!("--image-base={base:#x}").into()]);
                arguments.push(format!("-Ttext={base:#x}").into());
            }
        }
        workshop.run(Step {
            label: "linking the firmware".into(),
            program: "ld.lld-19".into(),
            arguments,
            inputs: Inputs::Reported(&["--dependency-file"]),
            output: "firmware.elf",
            owner: None,
        })
    }

    fn compile(&self, source: &PathBuf) -> Step {
        let mut arguments = [&FLAGS.map(OsString::from)[..], &self.options].concat();
        // Plain assembly is preprocessed too, so that `defines` apply and its inputs are listed.
        if source.extension().is_some_and(|extension| extension == "s") {
            arguments.extend(["-x".into(), "assembler-with-cpp".into()]);
        }
        arguments.extend(["-c".into(), source.into()]);
        Step {
            label: format!("compiling {}", source.file_name().unwrap_or_default().display()),
            program: "clang-19".into(),
            arguments,
            inputs: Inputs::Reported(&["-MD", "-MT", "object", "-MF"]),
            output: "object.o",
            owner: None,
        }
    }
}

fn source_file(node: &Node) -> Result<PathBuf, String> {
    let file = node.file()?;
    let is_source =
        ["c", "S", "s", "cpp", "cc"].iter().any(|e| file.extension() == Some(e.as_ref()));
    is_source.then_some(file).ok_or(format!("{} is not a .c, .cpp, .S or .s file", node.text()?))
}

fn level(text: &str) -> Result<&str, String> {
    let unknown = || format!("{} is not one of {}", quoted(text), LEVELS.join(", "));
    LEVELS.contains(&text).then_some(text).ok_or_else(unknown)
}

fn define(name: &str, value: &Node) -> Result<OsString, String> {
    let is_identifier = !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier {
        return Err(format!("{} is not a C identifier", quoted(name)));
    }
    let text = value.text()?;
    let number = quantity::integer(text)
        .or_else(|cause| quantity::boolean(text).map(i128::from).or(Err(cause)))?;
    // In hexadecimal, a number that fills 32 bits stays an `unsigned` and does not become 64 bits.
    Ok(if number < 0 { format!("-D{name}=({number})") } else { format!("-D{name}={number:#x}") }
        .into())
}
