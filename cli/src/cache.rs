//! `tweto cache`.

use anyhow::{Context, Result, anyhow};
use std::path::Path;
use std::process::ExitCode;
use tweto_cache::Store;
use tweto_platform::build::Workshop;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show where the cache is and how much it holds
    Info,
    /// Remove all compiled code, what was learnt from earlier runs, and the builds of platforms
    Clear,
}

pub fn run(action: &Action) -> Result<ExitCode> {
    let store = Store::from_environment().map_err(|reason| anyhow!(reason))?;
    let store = store.context("there is no cache folder; set TWETO_CACHE_DIR or HOME")?;
    let (folder, usage) = (store.folder.display(), store.usage());
    let workshop = Workshop::default();
    let platforms = workshop.folders_in_use();
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    match action {
        Action::Info => {
            println!("folder   {folder}\nentries  {}", usage.entries);
            println!("size     {} of {}", mebibytes(usage.bytes), mebibytes(store.limit));
            let built = platforms.iter().map(|folder| size(folder)).sum();
            println!("builds   {} of platforms", mebibytes(built));
            if let Some(root) = workshop.root() {
                println!(
                    "         in {}, which XDG_CACHE_HOME moves and TWETO_CACHE_DIR does not",
                    root.display()
                );
            }
        }
        Action::Clear => {
            store.clear().with_context(|| format!("cannot clear {folder}"))?;
            println!("removed {} from {folder}", mebibytes(usage.bytes));
            for builds in &platforms {
                let (folder, bytes) = (builds.display(), size(builds));
                std::fs::remove_dir_all(builds)
                    .with_context(|| format!("cannot clear {folder}"))?;
                println!("removed {} from {folder}", mebibytes(bytes));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn size(folder: &Path) -> u64 {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let sizes = entries.map(|entry| match entry.metadata() {
        Ok(status) if status.is_dir() => size(&entry.path()),
        status => status.map_or(0, |status| status.len()),
    });
    sizes.sum()
}
