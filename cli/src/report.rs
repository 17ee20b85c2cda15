//! `tweto report`.

use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tweto_explain::{details, page, printable};
use tweto_protocol::report::{Report, VERSION};

const DEFAULT_PAGE: &str = "tweto-report.html";
const STDOUT: &str = "-";

#[derive(clap::Args)]
pub struct Options {
    /// A report in JSON [default: TWETO_REPORT, or that of the last `tweto run`]
    #[arg(value_name = "REPORT.json")]
    file: Option<PathBuf>,
    /// Write a web page, or print it for - [default: tweto-report.html]
    #[arg(long, value_name = "PAGE.html", num_args = 0..=1, default_missing_value = DEFAULT_PAGE)]
    html: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let (file, page) = match (options.file, options.html) {
        // In `--html FILE`, a name that is not a page's is the report's.
        (None, Some(name)) if !is_page(&name) && name != Path::new(STDOUT) => {
            (Some(name), Some(DEFAULT_PAGE.into()))
        }
        given => given,
    };
    let named = || std::env::var_os("TWETO_REPORT").filter(|path| !path.is_empty());
    let file = file.or_else(|| named().map(PathBuf::from)).or(last().filter(|last| last.exists()));
    let file = file.context("no report: use `tweto run` first, or name a TWETO_REPORT file")?;
    let report = read(&file)?;
    match page {
        None => print(&details::render(&report))?,
        Some(page) if page == Path::new(STDOUT) => print(&page::render(&report))?,
        Some(page) => {
            let identity = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
            ensure!(identity(&page) != identity(&file), "the page would replace the report");
            write_page(&report, &page)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read(file: &Path) -> Result<Report> {
    let name = file.display();
    let json = fs::read(file).with_context(|| format!("cannot read the report {name}"))?;
    let report: Report = match serde_json::from_slice(&json) {
        Ok(report) => report,
        Err(error) => bail!("{name} is not a Tweto report: {}", printable(&error.to_string())),
    };
    match report.version {
        VERSION => Ok(report),
        0 => bail!("{name} is not a Tweto report: it has no version"),
        other => bail!("{name} is a report of version {other}, and this Tweto reads {VERSION}"),
    }
}

/// A reader such as `head` may have had enough.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot print the report"),
    }
}

fn is_page(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
}

/// Keeps `tweto run --html ./sim ARGS` from taking the program for the page.
pub(crate) fn page_name(text: &str) -> Result<PathBuf> {
    ensure!(is_page(Path::new(text)), "the name of the page must end in .html");
    Ok(text.into())
}

pub(crate) fn write_page(report: &Report, path: &Path) -> Result<()> {
    let name = path.display();
    fs::write(path, page::render(report)).with_context(|| format!("cannot write {name}"))?;
    eprintln!("tweto: wrote {name}");
    Ok(())
}

pub(crate) fn save(report: &Report, path: &Path) -> Result<()> {
    let json = serde_json::to_string_pretty(report)? + "\n";
    fs::write(path, json).with_context(|| format!("cannot write {}", path.display()))
}

/// In the user's own folder, since `TWETO_CACHE_DIR` may be shared.
fn last() -> Option<PathBuf> {
    Some(tweto_cache::user_folder()?.join("last-report.json"))
}

/// Keeps the report for `tweto report`, and returns whether it could. Runs may end together.
pub(crate) fn remember(report: &Report) -> bool {
    let keep = |path: PathBuf| {
        let folder = path.parent()?;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
        let json = serde_json::to_vec(report).ok()?;
        tweto_cache::check_file_limit(json.len()).ok()?;
        let mut draft = tempfile::NamedTempFile::new_in(folder).ok()?;
        draft.write_all(&json).ok()?;
        draft.persist(&path).ok()
    };
    last().and_then(keep).is_some()
}
