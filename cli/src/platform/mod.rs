//! The commands that take a platform file.

mod columns;
mod graph;
mod map;
mod models;
mod run;
mod schema;
mod status_line;
mod tools;

pub(crate) use run::{Options as RunOptions, Simulation, Style, is_platform_file, run};
pub(crate) use tools::Options as ToolOptions;

use anyhow::{Context, Result, bail, ensure};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tweto_platform::build::simulator::{Simulator, Toolchain};
use tweto_platform::build::{Workshop, library};
use tweto_platform::catalogue::Catalogue;
use tweto_platform::design::Design;
use tweto_platform::design::images::Images;
use tweto_platform::diagnostics::{Diagnostics, counted};
use tweto_platform::document::{Node, Reader};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Report every error in a platform, without running it
    Check {
        #[command(flatten)]
        input: Input,
        /// Print the platform as YAML, with its includes, anchors and overrides applied
        #[arg(long)]
        merged: bool,
    },
    /// Print the address map that each initiator of a platform sees
    Map(Input),
    /// Draw a platform, as DOT or SVG
    Graph {
        #[command(flatten)]
        input: Input,
        /// [default: svg if the output's name ends in .svg, else dot]
        #[arg(long)]
        format: Option<graph::Format>,
        /// Write to this file, not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List the models, with their parameters and ports
    Models {
        /// Models to show [default: all], and a platform file whose own models to add
        #[arg(value_name = "MODEL | PLATFORM.yaml")]
        names: Vec<PathBuf>,
    },
    /// Print the JSON Schema of platform files, for editors
    Schema {
        /// Add this platform's own models
        #[arg(value_name = "PLATFORM.yaml")]
        platform: Option<PathBuf>,
    },
    /// Print the compiler's and linker's flags for a shared library of models
    Flags,
    #[command(hide = true)]
    DescribeLibrary { path: PathBuf },
}

#[derive(clap::Args)]
pub struct Input {
    #[arg(value_name = "PLATFORM.yaml")]
    file: PathBuf,
    /// Override a value, such as ram.size=1MiB or quantum=1us
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// A platform without errors.
struct Platform<'w> {
    root: Node,
    simulator: Simulator<'w>,
    design: Design,
    images: Images,
    warnings: usize,
}

impl Input {
    /// Firmware is only built, and images only checked, `with_images`.
    fn load<'w>(
        &self,
        mut simulator: Simulator<'w>,
        with_images: Option<&Workshop>,
    ) -> Result<Platform<'w>> {
        let mut errors = Diagnostics::default();
        let Some(root) = Reader::read(&self.file, &self.set, &mut errors) else {
            return refuse(&self.file, &errors);
        };
        simulator.add_user_models(&root, &mut errors)?;
        let design = Design::resolve(&root, &simulator.catalogue, &mut errors);
        let images = with_images.map(|workshop| Images::read(&design, workshop, &mut errors));
        if errors.count() > 0 {
            return refuse(&self.file, &errors);
        }
        eprint!("{errors}");
        let (images, warnings) = (images.unwrap_or_default(), errors.warning_count());
        Ok(Platform { root, simulator, design, images, warnings })
    }

    fn design(&self, workshop: &Workshop) -> Result<Design> {
        Ok(self.load(Simulator::new(workshop, None), None)?.design)
    }
}

fn refuse<T>(file: &Path, errors: &Diagnostics) -> Result<T> {
    eprint!("{errors}");
    bail!("{} has {}", file.display(), counted(errors.count(), "error"))
}

/// The built-in models and a platform's own. Its components need not be right yet.
fn catalogue(platform: Option<&Path>, workshop: &Workshop) -> Result<Catalogue> {
    let mut simulator = Simulator::new(workshop, None);
    if let Some(file) = platform {
        let mut errors = Diagnostics::default();
        if let Some(root) = Reader::read(file, &[], &mut errors) {
            simulator.add_user_models(&root, &mut errors)?;
        }
        if errors.count() > 0 {
            return refuse(file, &errors);
        }
    }
    Ok(simulator.catalogue)
}

pub fn perform(action: Action) -> Result<ExitCode> {
    let workshop = &Workshop::default();
    let text = match action {
        Action::Check { input, merged } => {
            let platform = input.load(Simulator::new(workshop, None), Some(workshop))?;
            if merged {
                serde_yaml::to_string(&platform.root)?
            } else {
                verdict(&input.file, &platform)
            }
        }
        Action::Map(input) => map::render(&input.design(workshop)?),
        Action::Graph { input, format, output } => {
            let format = graph::Format::choose(format, output.as_deref())?;
            let drawing = graph::render(&input.design(workshop)?, format)?;
            let Some(path) = output else { return print(&drawing) };
            std::fs::write(&path, drawing)
                .with_context(|| format!("cannot write {}", path.display()))?;
            String::new()
        }
        Action::Models { names } => {
            let (files, names): (Vec<_>, Vec<_>) =
                names.iter().partition(|name| run::is_platform_file(name));
            ensure!(files.len() <= 1, "name at most one platform file");
            let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
            models::render(&catalogue(files.first().map(|file| file.as_path()), workshop)?, &names)?
        }
        Action::Schema { platform } => {
            format!("{:#}\n", schema::describe(&catalogue(platform.as_deref(), workshop)?))
        }
        Action::Flags => {
            let Toolchain { compile_flags, link_flags, .. } = Toolchain::find(None, workshop)?;
            // These flags may come before the sources, where the linker would drop the kernel.
            let flags = [compile_flags, vec!["-Wl,--no-as-needed".into()], link_flags].concat();
            flags.join(" ".as_ref()).to_string_lossy().into_owned() + "\n"
        }
        Action::DescribeLibrary { path } => library::describe(&path)?,
    };
    print(&text)
}

fn verdict(file: &Path, Platform { design, images, warnings, .. }: &Platform) -> String {
    let components = counted(design.components.instances.len(), "component");
    let windows = counted(design.windows.iter().map(Vec::len).sum(), "window");
    let wires = counted(design.wiring.wires.len(), "wire");
    let doubts = if *warnings > 0 {
        format!(", with {}", counted(*warnings, "warning"))
    } else {
        String::new()
    };
    let mut text =
        format!("{} is valid{doubts}: {components}, {windows}, {wires}\n", file.display());
    for (component, files) in &images.built {
        text.extend(
            files.iter().map(|file| format!("firmware of {component}: {}\n", file.display())),
        );
    }
    text
}

/// A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> Result<ExitCode> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the output")
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
