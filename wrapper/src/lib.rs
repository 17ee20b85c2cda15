//! `tweto-cxx` and `tweto-cc`: clang behind the command line of either compiler, with bitcode in
//! each object and the runtime in each link that has SystemC.

mod arguments;
mod clang;
mod compile;
mod dialect;
mod gcc;
mod headers;
mod kernel;
mod link;
mod mismatch;
mod probe;
mod process;
mod response;
mod stock_new;
mod support;
mod symbols;

pub use support::Support;

use crate::arguments::{Job, Line};
use anyhow::{Context, Result, bail};
use clang::Clang;
use gcc::Gcc;
use process::{Attempt, Input};
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

/// The release, and a hash of the sources that its parts must agree on.
pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (build ", env!("TWETO_SOURCES"), ")");

/// Makes clang note source lines in its IR even without `-g`. The object gets none of them.
const TRACK_LINES: [&str; 4] = ["-Xclang", "-opt-record-format", "-Xclang", "yaml"];
/// clang makes errors of two things that g++ accepts: narrowing in braces, of which g++ warns, and
/// a constant outside the range of its enumeration, as in Boost before 1.81. It also frowns on
/// `-Ofast`.
const ACCEPT_AS_GCC_DOES: [&str; 3] =
    ["-Wno-error=c++11-narrowing", "-Wno-enum-constexpr-conversion", "-Wno-deprecated-ofast"];
/// This check keeps locals in memory that SystemC 2.3.4 tells AddressSanitizer to free at every
/// switch of threads. g++ 12 leaves it off too.
const NO_FAKE_STACKS: &str = "-fsanitize-address-use-after-return=never";
/// GCC is silent about an option that a command has no use for. A probe must still hear of it.
const ALLOW_UNUSED_OPTIONS: &str = "-Wno-unused-command-line-argument";

/// What tells the two wrappers apart.
#[derive(Clone, Copy)]
pub struct Language {
    /// As `-x` takes it.
    name: &'static str,
    wrapper: &'static str,
    clang: &'static str,
    gcc: &'static str,
    /// Names another GCC.
    gcc_variable: &'static str,
}

pub const C: Language = Language {
    name: "c",
    wrapper: "tweto-cc",
    clang: "clang-19",
    gcc: "gcc",
    gcc_variable: "TWETO_GCC",
};
pub const CXX: Language = Language {
    name: "c++",
    wrapper: "tweto-cxx",
    clang: "clang++-19",
    gcc: "g++",
    gcc_variable: "TWETO_GXX",
};

/// What stays the same through all the attempts at one command.
struct Wrapper {
    name: &'static str,
    clang: Clang,
    gcc: Gcc,
    input: Input,
    may_fall_back: bool,
    is_probe: bool,
}

impl Wrapper {
    fn warn(&self, attempt: Attempt, text: &str) -> Attempt {
        attempt.saying(&format!("{}: warning: {text}", self.name))
    }
}

pub fn main(language: Language) -> ExitCode {
    run(language, std::env::args_os().skip(1).collect()).unwrap_or_else(|error| {
        eprintln!("{}: {error:#}", language.wrapper);
        ExitCode::FAILURE
    })
}

fn run(language: Language, arguments: Vec<OsString>) -> Result<ExitCode> {
    let (name, mut clang) = (language.wrapper, Clang::new(language.clang));
    if arguments.first().is_some_and(|first| first.to_string_lossy().starts_with("-cc1")) {
        return clang.replace_this_process(&arguments);
    }
    let (line, gcc) = (Line::read(arguments)?, Gcc::new(language));
    let (job, is_probe) = (line.job(), probe::is_probe(&line));
    if let Job::Identify { is_verbose } = job {
        return identify(&clang, &dialect::for_clang(&line, &gcc)?.line, is_verbose);
    }
    clang.add_quietly(ACCEPT_AS_GCC_DOES.into_iter().chain([NO_FAKE_STACKS]));
    clang.add_quietly((!is_probe).then_some(ALLOW_UNUSED_OPTIONS));
    let support = add_bitcode(&mut clang)
        .inspect_err(|error| eprintln!("{name}: warning: {error:#}; this code will run natively"));
    if job == Job::Other && line.sources().next().is_none() {
        return clang.replace_this_process(dialect::for_clang(&line, &gcc)?.line.arguments());
    }

    clang.keep_colours();
    let input = match line.sources().any(|source| source.text == "-") {
        true => Input::copy().context("cannot read standard input")?,
        false => Input::default(),
    };
    let wrapper = Wrapper { name, clang, gcc, input, may_fall_back: may_fall_back()?, is_probe };
    let attempt = match job {
        Job::Link(_) => wrapper.link(&line, support.as_ref().ok())?,
        _ => wrapper.compile(&line)?,
    };
    Ok(attempt.show())
}

fn add_bitcode(clang: &mut Clang) -> Result<Support> {
    let support = Support::open()?;
    let mut plugin = OsString::from("-fpass-plugin=");
    plugin.push(support.embed_pass()?);
    clang.add_quietly([plugin].into_iter().chain(TRACK_LINES.map(OsString::from)));
    Ok(support)
}

fn may_fall_back() -> Result<bool> {
    match &*std::env::var_os("TWETO_FALLBACK").unwrap_or_default().to_string_lossy() {
        "" | "auto" => Ok(true),
        "off" => Ok(false),
        other => bail!("TWETO_FALLBACK={other} is not auto or off"),
    }
}

/// Build systems read the first lines, which stay clang's. ccache may be set to hash them all.
fn identify(clang: &Clang, line: &Line, is_verbose: bool) -> Result<ExitCode> {
    let code = clang.attempt(line, &Input::default())?.show();
    let version = concat!("Tweto ", env!("TWETO_BUILD"), "\n").as_bytes();
    // A reader may stop after the first line.
    let _ = match is_verbose {
        true => std::io::stderr().write_all(version),
        false => std::io::stdout().write_all(version),
    };
    Ok(code)
}
