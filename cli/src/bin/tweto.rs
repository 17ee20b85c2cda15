use clap::{CommandFactory, Parser};
use std::process::ExitCode;

/// Runs SystemC simulations faster. Build them with CXX=tweto-cxx.
#[derive(Parser)]
#[command(name = "tweto", version = tweto::VERSION, after_long_help = include_str!("../../help/tweto.txt"))]
enum Command {
    /// Run a platform or a program, pass its exit status on, and print the pass report to stderr
    Run(tweto::run::Options),
    /// Run a platform or a program natively and under Tweto, and compare the results
    #[command(after_long_help = include_str!("../../help/verify.txt"))]
    Verify(tweto::verify::Options),
    /// Explain a saved pass report, as text or as a web page
    Report(tweto::report::Options),
    #[command(flatten)]
    Platform(tweto::platform::Action),
    /// Inspect or clear the cache of compiled code
    #[command(subcommand)]
    Cache(tweto::cache::Action),
    /// Check the compiler, LLVM, SystemC and the cache with a tiny simulation, and say how to mend each
    Doctor(tweto::doctor::Options),
    /// Install the CMake package, man pages, completions and example platforms
    Setup(tweto::setup::Options),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Launch(tweto::launch::Options),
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
        Command::Verify(options) => tweto::verify::run(options),
        Command::Doctor(options) => tweto::doctor::run(&options),
        Command::Setup(options) => tweto::setup::run(&options, Command::command()),
        Command::Completions { shell } => {
            tweto::setup::print_completions(shell, Command::command())
        }
        Command::Launch(options) => tweto::launch::run(options),
    };
    result.unwrap_or_else(|error| {
        eprintln!("tweto: {error:#}");
        ExitCode::from(2)
    })
}
