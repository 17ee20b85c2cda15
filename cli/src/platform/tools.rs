//! The options of `tweto run` that debug, test and trace a platform's firmware.

use super::Style;
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use tweto_platform::design::images::Images;
use tweto_platform::design::{Design, test};
use tweto_platform::diagnostics::{quoted, suggest};
use tweto_platform::quantity;
use tweto_platform::session::{self, Tools, Traces};

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "tools")]
pub struct Options {
    /// Wait for gdb on this port of 127.0.0.1. 0 picks a free one
    #[arg(long, value_name = "PORT")]
    gdb: Option<u16>,
    /// Fail unless the guest prints this text. Repeat it for several, in order
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = test::awaited_text)]
    pub expect: Vec<String>,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write each instruction, with its disassembly and symbol. - is standard error
    #[arg(long, value_name = "FILE")]
    trace_instructions: Option<PathBuf>,
    /// Write each transaction. - is standard error
    #[arg(long, value_name = "FILE")]
    trace_bus: Option<PathBuf>,
    /// Write the wires as a VCD file
    #[arg(long, value_name = "FILE.vcd")]
    trace_wires: Option<PathBuf>,
    /// Start the traces at this simulated time
    #[arg(long, value_name = "TIME", value_parser = quantity::picoseconds)]
    trace_from: Option<u64>,
    /// End the traces at this simulated time
    #[arg(long, value_name = "TIME", value_parser = quantity::picoseconds)]
    trace_until: Option<u64>,
    /// Trace only what involves this component. It may be repeated
    #[arg(long, value_name = "COMPONENT", value_delimiter = ',')]
    trace_only: Vec<String>,
}

impl Options {
    /// Adds options that come later on the command line.
    pub fn then(self, later: Options) -> Options {
        Options {
            gdb: later.gdb.or(self.gdb),
            expect: [self.expect, later.expect].concat(),
            junit: later.junit.or(self.junit),
            trace_instructions: later.trace_instructions.or(self.trace_instructions),
            trace_bus: later.trace_bus.or(self.trace_bus),
            trace_wires: later.trace_wires.or(self.trace_wires),
            trace_from: later.trace_from.or(self.trace_from),
            trace_until: later.trace_until.or(self.trace_until),
            trace_only: [self.trace_only, later.trace_only].concat(),
        }
    }

    fn traces(&self) -> Traces {
        Traces {
            instructions: self.trace_instructions.clone(),
            bus: self.trace_bus.clone(),
            wires: self.trace_wires.clone(),
            window: self.trace_from.unwrap_or(0)..self.trace_until.unwrap_or(u64::MAX),
            only: Vec::new(),
        }
    }

    /// Finds what it can before anything is built.
    pub fn check(&self, platform: &Path) -> Result<()> {
        let traces = self.traces();
        let is_narrowed =
            self.trace_from.or(self.trace_until).is_some() || !self.trace_only.is_empty();
        ensure!(
            !is_narrowed || traces.files().next().is_some(),
            "--trace-from, --trace-until and --trace-only need --trace-instructions, --trace-bus or --trace-wires"
        );
        ensure!(!traces.window.is_empty(), "--trace-until must be later than --trace-from");
        for (index, (option, path)) in self.outputs().enumerate() {
            refuse_overwriting(&option, path, platform)?;
            // The two traces that are lines of text may share a file.
            let other = self.outputs().take(index).find(|(_, other)| *other == path);
            if let Some((other, _)) = other.filter(|_| option != "--trace-bus") {
                bail!("{other} and {option} cannot share {}", path.display());
            }
        }
        if let Some(path) = &self.junit {
            let folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
            ensure!(folder, "cannot write {}: its folder does not exist", path.display());
        }
        self.gdb.map(session::listen).transpose().map(drop)
    }

    pub fn resolve(&self, design: &Design, images: &Images, style: Style) -> Result<Tools> {
        for (option, path) in self.outputs().filter(|(option, _)| option != "--junit") {
            images
                .loads
                .keys()
                .try_for_each(|load| refuse_overwriting(&option, path, &load.file))?;
        }
        let (mut traces, components) = (self.traces(), &design.components);
        for name in &self.trace_only {
            let instances = components.names.get(name).with_context(|| {
                let hint = suggest(name, components.names.keys());
                format!("--trace-only: there is no component {}{hint}", quoted(name))
            })?;
            traces
                .only
                .extend(components.instances[instances.clone()].iter().map(|it| it.name.clone()));
        }
        let (keeps_output, is_quiet) = (self.junit.is_some(), style == Style::Quiet);
        Ok(Tools { gdb: self.gdb, traces, keeps_output, is_quiet })
    }

    fn outputs(&self) -> impl Iterator<Item = (String, &Path)> {
        let outputs = [
            ("trace-instructions", &self.trace_instructions),
            ("trace-bus", &self.trace_bus),
            ("trace-wires", &self.trace_wires),
            ("junit", &self.junit),
        ];
        outputs.into_iter().filter_map(|(name, path)| Some((format!("--{name}"), path.as_deref()?)))
    }
}

fn refuse_overwriting(option: &str, output: &Path, input: &Path) -> Result<()> {
    let is_same =
        output.canonicalize().is_ok_and(|real| input.canonicalize().is_ok_and(|it| it == real));
    ensure!(!is_same, "{option} would overwrite {}, which the run reads", output.display());
    Ok(())
}
