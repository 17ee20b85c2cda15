//! `tweto setup` and `tweto completions`: the files that `cargo install` cannot deliver.

mod manual;

use anyhow::{Context, Result};
use clap_complete::Shell;
use include_dir::{Dir, include_dir};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../platforms");
const SCHEMA: &str = include_str!("../../../docs/platform.schema.json");
const CMAKE_PACKAGE: &str = include_str!("../../cmake/TwetoConfig.cmake");
const CMAKE_VERSION: &str = include_str!("../../cmake/TwetoConfigVersion.cmake");
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/tweto"),
    (Shell::Fish, "fish/vendor_completions.d/tweto.fish"),
    (Shell::Zsh, "zsh/site-functions/_tweto"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Write to DIR/share [default: where CMake and man look when tweto is on PATH]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
    /// Remove the files instead
    #[arg(long)]
    remove: bool,
}

/// A path below `share`, and its content.
type File = (PathBuf, Vec<u8>);

pub fn run(options: &Options, command: clap::Command) -> Result<ExitCode> {
    let prefix = options.prefix.clone().map_or_else(own_prefix, Ok)?;
    let share = std::path::absolute(prefix)?.join("share");
    for (name, content) in files(command)? {
        let path = share.join(&name);
        let result = if options.remove { remove(&share, &name) } else { write(&path, &content) };
        result.with_context(|| {
            format!("cannot change {}; choose another folder with --prefix", path.display())
        })?;
    }
    let share = share.display();
    crate::platform::print(&if options.remove {
        format!("removed Tweto's files from {share}\n")
    } else {
        format!(
            "CMake package  {share}/cmake/Tweto\n\
             man pages      {share}/man/man1\n\
             completions    {share}/{{bash-completion,fish,zsh}}\n\
             examples       {share}/tweto/platforms\n"
        )
    })
}

pub fn print_completions(shell: Shell, command: clap::Command) -> Result<ExitCode> {
    crate::platform::print(&String::from_utf8_lossy(&completions(shell, command)))
}

/// CMake and man search each folder on `PATH`, or its parent if it is called `bin`.
fn own_prefix() -> Result<PathBuf> {
    let mut folder = std::env::current_exe().context("cannot find tweto's own folder")?;
    folder.pop();
    if folder.ends_with("bin") {
        folder.pop();
    }
    Ok(folder)
}

fn files(command: clap::Command) -> Result<Vec<File>> {
    let version = CMAKE_VERSION.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    let mut files: Vec<File> = vec![
        ("cmake/Tweto/TwetoConfig.cmake".into(), CMAKE_PACKAGE.into()),
        ("cmake/Tweto/TwetoConfigVersion.cmake".into(), version.into()),
        // The examples name it by this path.
        ("tweto/docs/platform.schema.json".into(), SCHEMA.into()),
    ];
    add_examples(&EXAMPLES, &mut files);
    files.extend(COMPLETIONS.map(|(shell, to)| (to.into(), completions(shell, command.clone()))));
    let pages = manual::pages(command)?.into_iter();
    files.extend(pages.map(|(name, page)| (Path::new("man/man1").join(name), page)));
    Ok(files)
}

fn add_examples(folder: &Dir, files: &mut Vec<File>) {
    let root = Path::new("tweto/platforms");
    files.extend(folder.files().map(|file| (root.join(file.path()), file.contents().into())));
    folder.dirs().for_each(|folder| add_examples(folder, files));
}

fn completions(shell: Shell, command: clap::Command) -> Vec<u8> {
    // The generators would offer hidden commands too.
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("tweto").version(crate::VERSION).subcommands(shown);
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut command, "tweto", &mut text);
    text
}

/// A file that is right keeps its time, so that no CMake project is configured again for it.
fn write(path: &Path, content: &[u8]) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}

/// Also removes the folders that this leaves empty.
fn remove(share: &Path, name: &Path) -> std::io::Result<()> {
    match fs::remove_file(share.join(name)) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => name.ancestors().skip(1).for_each(|folder| drop(fs::remove_dir(share.join(folder)))),
    }
    Ok(())
}
