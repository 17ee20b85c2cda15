use clap::Parser;
use std::process::ExitCode;

/// Runs SystemC simulations faster. Build them with CXX=tweto-cxx.
#[derive(Parser)]
#[command(name = "tweto", version)]
enum Command {
    /// Run a simulation, pass its exit status on, and print the pass report to stderr
    Run(tweto::run::Options),
    /// Inspect or clear the cache of compiled code
    #[command(subcommand)]
    Cache(tweto::cache::Action),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(options) => tweto::run::run(&options),
        Command::Cache(action) => tweto::cache::run(&action),
    };
    result.unwrap_or_else(|error| {
        eprintln!("tweto: {error:#}");
        ExitCode::from(2)
    })
}
