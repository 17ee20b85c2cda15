//! `tweto cache`.

use anyhow::{Context, Result, anyhow};
use std::process::ExitCode;
use tweto_cache::Store;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show where the cache is and how much it holds
    Info,
    /// Remove all compiled code, and what was learnt from earlier runs
    Clear,
}

pub fn run(action: &Action) -> Result<ExitCode> {
    let store = Store::from_environment().map_err(|reason| anyhow!(reason))?;
    let store = store.context("there is no cache folder; set TWETO_CACHE_DIR or HOME")?;
    let (folder, usage) = (store.folder.display(), store.usage());
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    match action {
        Action::Info => {
            println!("folder   {folder}\nentries  {}", usage.entries);
            println!("size     {} of {}", mebibytes(usage.bytes), mebibytes(store.limit));
        }
        Action::Clear => {
            store.clear().with_context(|| format!("cannot clear {folder}"))?;
            println!("removed {} from {folder}", mebibytes(usage.bytes));
        }
    }
    Ok(ExitCode::SUCCESS)
}
