//! The man pages, made from the same descriptions as `--help`.

use clap::{Arg, Command};
use clap_mangen::Man;
use std::io;

const WRAPPER: &str = "Each object also carries its LLVM bitcode. A link that names SystemC also \
    gets Tweto's runtime, which specialises the simulation when its elaboration ends. Objects from \
    other compilers link in, and run natively. So does a file that only GCC can compile, which is \
    given to GCC unless TWETO_FALLBACK is off.";
const OPTIMIZER: &str = "A simulation starts this program when the cache has no code for it. It is \
    the only part that needs LLVM at run time, and it links with ld.lld-19. The simulation looks \
    for it in TWETO_OPTIMIZER, then beside the tweto-cxx that linked it, then on PATH.";

/// The file name and the text of each.
pub fn pages(tweto: Command) -> io::Result<Vec<(String, Vec<u8>)>> {
    let commands = [
        tweto,
        wrapper("tweto-cxx", "compile and link C++ for Tweto", "Those of g++ or clang++-19"),
        wrapper("tweto-cc", "compile and link C for Tweto", "Those of gcc or clang-19"),
        companion("tweto-optimizer", "compile the processes of a running simulation", OPTIMIZER),
    ];
    let mut pages = Vec::new();
    for command in commands {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        add(&command, &mut pages)?;
    }
    Ok(pages)
}

fn add(command: &Command, pages: &mut Vec<(String, Vec<u8>)>) -> io::Result<()> {
    let page = Man::new(command.clone()).source(concat!("Tweto ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text)?;
    pages.push((page.get_filename(), text));
    let mut shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    shown.try_for_each(|command| add(command, pages))
}

fn wrapper(name: &'static str, summary: &'static str, arguments: &'static str) -> Command {
    companion(name, summary, WRAPPER).arg(Arg::new("ARGUMENTS").num_args(0..).help(arguments))
}

fn companion(name: &'static str, summary: &'static str, description: &str) -> Command {
    let description = format!("{description}\n\nSee also tweto(1).");
    Command::new(name).about(summary).long_about(description).disable_help_flag(true)
}
