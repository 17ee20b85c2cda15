//! Builds the program that simulates a platform, from the built-in models and the user's.

use super::workshop::{Inputs, Step, Workshop};
use super::{library, sources};
use crate::catalogue::Catalogue;
use crate::diagnostics::{Diagnostics, Location};
use crate::document::{Fields, Node};
use anyhow::{Context, Result, anyhow, ensure};
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The standard must be the one that the kernel was built with.
pub const LANGUAGE: [&str; 2] = ["-std=c++17", "-pthread"];

pub struct Simulator<'w> {
    workshop: &'w Workshop,
    /// In place of `tweto-cxx`.
    compiler: Option<PathBuf>,
    toolchain: OnceCell<Result<Toolchain, String>>,
    /// The user's, compiled.
    objects: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
    pub catalogue: Catalogue,
}

pub struct Toolchain {
    compiler: PathBuf,
    is_tweto: bool,
    models: PathBuf,
    pub compile_flags: Vec<OsString>,
    pub link_flags: Vec<OsString>,
    pub version: String,
}

impl Toolchain {
    pub fn find(compiler: Option<&Path>, workshop: &Workshop) -> Result<Toolchain> {
        let beside = std::env::current_exe()?.with_file_name("tweto-cxx");
        let wrapper = if beside.exists() { beside } else { "tweto-cxx".into() };
        let models = sources::unpack(workshop)?;
        let mut compile_flags = LANGUAGE.map(OsString::from).to_vec();
        compile_flags.push(joined("-I", &models.join("include")));
        // The kernel's headers have warnings of their own.
        compile_flags.extend(pkg_config("--cflags")?.iter().map(|flag| {
            flag.strip_prefix("-I")
                .map_or(flag.into(), |folder| joined("-isystem", folder.as_ref()))
        }));
        let mut link_flags = Vec::new();
        for flag in pkg_config("--libs")? {
            if let Some(folder) = flag.strip_prefix("-L") {
                link_flags.push(format!("-Wl,-rpath,{folder}").into());
            }
            link_flags.push(flag.into());
        }
        Ok(Toolchain {
            compiler: compiler.map_or(wrapper, Path::to_owned),
            is_tweto: compiler.is_none(),
            models,
            compile_flags,
            link_flags,
            version: pkg_config("--modversion")?.concat(),
        })
    }

    fn compile(&self, label: String, arguments: impl IntoIterator<Item = OsString>) -> Step {
        let common = ["-c".into(), "-O2".into()].into_iter().chain(self.compile_flags.clone());
        Step {
            label,
            program: self.compiler.clone(),
            arguments: common.chain(arguments).collect(),
            inputs: Inputs::Reported(&["-MD", "-MT", "object", "-MF"]),
            output: "object.o",
            owner: None,
        }
    }

    /// A folder is one unit, since most of the time goes on SystemC's headers.
    fn compile_folder(&self, folder: &str) -> Step {
        let files = sources::in_folder(folder).into_iter().map(|file| self.models.join(file));
        let arguments = files.flat_map(|file| ["-include".into(), file.into()]).skip(1);
        self.compile(format!("compiling the built-in models ({folder})"), arguments)
    }
}

impl<'w> Simulator<'w> {
    pub fn new(workshop: &'w Workshop, compiler: Option<PathBuf>) -> Self {
        let (objects, libraries, catalogue) = (Vec::new(), Vec::new(), Catalogue::built_in());
        Simulator { workshop, compiler, toolchain: OnceCell::new(), objects, libraries, catalogue }
    }

    fn toolchain(&self) -> Result<&Toolchain> {
        let find = || Toolchain::find(self.compiler.as_deref(), self.workshop);
        let toolchain = self.toolchain.get_or_init(|| find().map_err(|error| format!("{error:#}")));
        toolchain.as_ref().map_err(|cause| anyhow!("{cause}"))
    }

    /// Builds and loads what the platform names, and adds the models in it to the catalogue.
    pub fn add_user_models(&mut self, root: &Node, errors: &mut Diagnostics) -> Result<()> {
        let top = Fields { node: root, prefix: String::new() };
        let faults = errors.count();
        // Two includes may name the same file.
        let mut seen = HashSet::new();
        let mut distinct = |mut files: Vec<(PathBuf, Location)>| {
            files.retain(|(file, _)| seen.insert(file.canonicalize().unwrap_or(file.clone())));
            files
        };
        let sources = distinct(top.read_list("sources", cpp_file, errors));
        let folders = top.read_list("include_dirs", Node::folder, errors);
        if errors.count() == faults && !sources.is_empty() {
            self.compile_sources(&sources, &folders, errors)?;
        }
        for (path, at) in distinct(top.read_list("libraries", Node::file, errors)) {
            let found = library::inspect(&path, self.toolchain()?);
            self.register(found, &at, "libraries", errors);
            self.libraries.push(path);
        }
        self.catalogue.is_partial = errors.count() > faults;
        Ok(())
    }

    fn compile_sources(
        &mut self,
        sources: &[(PathBuf, Location)],
        folders: &[(PathBuf, Location)],
        errors: &mut Diagnostics,
    ) -> Result<()> {
        let toolchain = self.toolchain()?;
        let mut flags: Vec<_> = folders.iter().map(|(folder, _)| joined("-I", folder)).collect();
        flags.extend(user_flags("CXXFLAGS")?);
        let compile = |(source, _): &(PathBuf, Location)| {
            let label = format!("compiling {}", source.file_name().unwrap_or_default().display());
            toolchain.compile(label, flags.iter().cloned().chain([source.into()]))
        };
        // The host is needed next, so it is built meanwhile.
        let steps = sources.iter().map(compile).chain([toolchain.compile_folder(sources::HOST)]);
        let results = self.workshop.run_all(&steps.collect::<Vec<_>>());
        for (result, (_, at)) in results.into_iter().zip(sources) {
            let result = result.map_err(|error| format!("{error:#}"));
            self.objects.extend(errors.accept(at, "sources", result));
        }
        if self.objects.len() == sources.len() {
            let program = self.build([], None);
            let found =
                program.and_then(|program| library::read_catalogue(&mut Command::new(program)));
            self.register(found, &sources[0].1, "sources", errors);
        }
        Ok(())
    }

    fn register(
        &mut self,
        found: Result<Catalogue>,
        at: &Location,
        key: &str,
        errors: &mut Diagnostics,
    ) {
        let found = errors.accept(at, key, found.map_err(|error| format!("{error:#}")));
        for model in found.into_iter().flat_map(|catalogue| catalogue.models) {
            errors.accept(at, key, self.catalogue.add(model));
        }
    }

    /// Links a program that has `models`. Tweto judges whether compiling pays by a program's earlier
    /// runs, so each `platform` gets a program of its own.
    pub fn build<'m>(
        &self,
        models: impl IntoIterator<Item = &'m str>,
        platform: Option<&Path>,
    ) -> Result<PathBuf> {
        let toolchain = self.toolchain()?;
        let folders = models.into_iter().filter_map(sources::folder_of).chain([sources::HOST]);
        let folders: BTreeSet<_> = folders.collect();
        let steps: Vec<_> = folders.iter().map(|folder| toolchain.compile_folder(folder)).collect();
        let mut objects = self.workshop.run_all(&steps).into_iter().collect::<Result<Vec<_>>>()?;
        objects.extend(self.objects.iter().cloned());

        // Libraries must share the program's copy of whatever headers define.
        let mut arguments = ["-pthread", "-rdynamic"].map(OsString::from).to_vec();
        arguments.extend(toolchain.is_tweto.then(|| "-fuse-ld=lld-19".into()));
        arguments.extend(objects.iter().map(OsString::from));
        if !self.objects.is_empty() {
            arguments.extend(user_flags("LDFLAGS")?);
        }
        // The wrapper finds the kernel's headers by these.
        arguments.extend(toolchain.compile_flags.iter().chain(&toolchain.link_flags).cloned());
        arguments.push("-ldl".into());
        self.workshop.run(Step {
            label: "linking the simulation".into(),
            program: toolchain.compiler.clone(),
            arguments,
            inputs: Inputs::Listed(objects),
            output: "simulation",
            owner: platform.map(|path| path.canonicalize().unwrap_or(path.into())),
        })
    }
}

fn cpp_file(node: &Node) -> Result<PathBuf, String> {
    let file = node.file()?;
    let is_cpp =
        ["cpp", "cc", "cxx", "c++", "C"].iter().any(|e| file.extension() == Some(e.as_ref()));
    let advice = "firmware goes under a component's `image`, and headers need no mention";
    is_cpp
        .then_some(file)
        .ok_or(format!("{} is not a .cpp, .cc or .cxx file: {advice}", node.text()?))
}

pub fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

fn user_flags(variable: &str) -> Result<Vec<OsString>> {
    let words = shlex::split(&std::env::var(variable).unwrap_or_default());
    let words = words.with_context(|| format!("{variable} has an unclosed quote"))?;
    Ok(words.into_iter().map(OsString::from).collect())
}

pub fn pkg_config(option: &str) -> Result<Vec<String>> {
    let output = Command::new("pkg-config").args([option, "systemc"]).output();
    let output = output.context("cannot run pkg-config; install it")?;
    ensure!(
        output.status.success(),
        "pkg-config cannot find SystemC: install libsystemc-dev, or set PKG_CONFIG_PATH"
    );
    shlex::split(&String::from_utf8_lossy(&output.stdout))
        .context("cannot read pkg-config's answer")
}
