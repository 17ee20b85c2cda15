use clap::Parser;
use std::process::ExitCode;

/// Runs SystemC simulations faster. Build them with CXX=tweto-cxx.
#[derive(Parser)]
#[command(name = "tweto", version)]
enum Command {
    /// Run a platform or a program, pass its exit status on, and print the pass report to stderr
    Run(tweto::run::Options),
    /// Explain a saved pass report, as text or as a web page
    Report(tweto::report::Options),
    #[command(flatten)]
    Platform(tweto::platform::Action),
    /// Inspect or clear the cache of compiled code
    #[command(subcommand)]
    Cache(tweto::cache::Action),
}

/// The SystemC library refers to this, so a library of models cannot be loaded without it. Only the
/// library's own `main`, which never runs here, calls it.
#[unsafe(no_mangle)]
extern "C" fn sc_main() -> std::ffi::c_int {
    1
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(options) => tweto::run::run(options),
        Command::Report(options) => tweto::report::run(options),
        Command::Platform(action) => tweto::platform::perform(action),
        Command::Cache(action) => tweto::cache::run(&action),
    };
    result.unwrap_or_else(|error| {
        eprintln!("tweto: {error:#}");
        ExitCode::from(2)
    })
}
