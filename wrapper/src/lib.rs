//! `tweto-cxx` and `tweto-cc`: clang, with bitcode in each object and the runtime in each link
//! that has SystemC.

mod arguments;
mod clang;
mod headers;
mod kernel;
mod link;
mod mismatch;
mod response;
mod support;
mod symbols;

pub use support::Support;

use crate::arguments::{Job, Line};
use anyhow::Result;
use clang::Clang;
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

/// The release, and a hash of the sources that its parts must agree on.
pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (build ", env!("TWETO_SOURCES"), ")");

/// Makes clang note source lines in its IR even without `-g`. The object gets none of them.
const TRACK_LINES: [&str; 4] = ["-Xclang", "-opt-record-format", "-Xclang", "yaml"];
/// clang makes errors of two things that g++ accepts: narrowing in braces, of which g++ warns, and
/// a constant outside the range of its enumeration, as in Boost before 1.81.
const ACCEPT_AS_GCC_DOES: [&str; 2] =
    ["-Wno-error=c++11-narrowing", "-Wno-enum-constexpr-conversion"];

pub fn main(name: &str, clang: &str) -> ExitCode {
    run(name, clang, std::env::args_os().skip(1).collect()).unwrap_or_else(|error| {
        eprintln!("{name}: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(name: &str, clang: &str, arguments: Vec<OsString>) -> Result<ExitCode> {
    let mut clang = Clang::new(clang);
    if arguments.first().is_some_and(|first| first.to_string_lossy().starts_with("-cc1")) {
        return clang.replace_this_process(&arguments);
    }
    let line = Line::read(arguments)?;
    let job = line.job();
    if let Job::Identify { is_verbose } = job {
        return identify(&clang, &line, is_verbose);
    }
    clang.add_quietly(ACCEPT_AS_GCC_DOES.map(OsString::from));
    let prepared = Support::open().and_then(|support| Ok((support.embed_pass()?, support)));
    let (embed_pass, support) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => {
            eprintln!("{name}: warning: {error:#}; this code will run natively");
            return clang.replace_this_process(line.arguments());
        }
    };
    let mut plugin = OsString::from("-fpass-plugin=");
    plugin.push(embed_pass);
    clang.add_quietly([plugin].into_iter().chain(TRACK_LINES.map(OsString::from)));
    clang.uses_gnu_as = line.uses_gnu_as();
    match job {
        Job::Link(link) => link::run(name, clang, &line, &link, &support),
        _ => clang.replace_this_process(line.arguments()),
    }
}

/// Build systems read the first lines, which stay clang's. ccache may be set to hash them all.
fn identify(clang: &Clang, line: &Line, is_verbose: bool) -> Result<ExitCode> {
    let status = clang.run(line.arguments())?;
    let version = concat!("Tweto ", env!("TWETO_BUILD"), "\n").as_bytes();
    // A reader may stop after the first line.
    let _ = match is_verbose {
        true => std::io::stderr().write_all(version),
        false => std::io::stdout().write_all(version),
    };
    Ok(clang::exit_code(status))
}
