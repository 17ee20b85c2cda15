//! Checks of the programs that Tweto runs.

use super::{Finding, fault, output_of};
use std::path::{Path, PathBuf};
use std::process::Command;

const REINSTALL: &str = "install Tweto again, which puts its four programs in one folder";

/// One of Tweto's programs.
pub fn beside(name: &str) -> PathBuf {
    std::env::current_exe().map_or(name.into(), |tweto| tweto.with_file_name(name))
}

fn version(program: impl AsRef<Path>) -> Result<String, String> {
    let text = output_of(Command::new(program.as_ref()).arg("--version"))?;
    Ok(text.lines().next().unwrap_or_default().to_owned())
}

pub fn compiler(scratch: &Path) -> Finding {
    let install = |cause| fault(cause, "apt install clang-19, and have it on PATH");
    version("clang-19").map_err(install)?;
    let clang = version("clang++-19").map_err(install)?;
    if let Some(absent) = ["tweto-cxx", "tweto-cc"].map(beside).iter().find(|p| !p.is_file()) {
        return Err(fault(format!("{} is missing", absent.display()), REINSTALL));
    }
    let source = scratch.join("plain.cpp");
    std::fs::write(&source, "#include <new>\nint main() { delete new int; }\n")
        .map_err(|error| fault(error.to_string(), "set TMPDIR to a folder with free space"))?;
    let build = |compiler: &Path| {
        let mut command = Command::new(compiler);
        // g++ would hide a fault of clang's.
        command.env("TWETO_FALLBACK", "off");
        output_of(command.arg(&source).arg("-o").arg(scratch.join("plain")))
    };
    build("clang++-19".as_ref()).map_err(|cause| {
        fault(cause, "apt install binutils, and the libstdc++-N-dev of the newest GCC that is here")
    })?;
    // Without one the wrapper only warns, and builds as clang does.
    tweto_wrapper::Support::open().map_err(|error| {
        fault(format!("{error:#}"), "set XDG_CACHE_HOME to a folder of your own")
    })?;
    build(&beside("tweto-cxx")).map_err(|cause| {
        fault(cause, "if LLVM has changed since Tweto was built, install Tweto again")
    })?;
    Ok(clang)
}

pub fn optimizer() -> Finding {
    let chosen = std::env::var_os("TWETO_OPTIMIZER").filter(|path| !path.is_empty());
    let remedy = if chosen.is_some() { "correct TWETO_OPTIMIZER, or unset it" } else { REINSTALL };
    let path = chosen.map_or_else(|| beside("tweto-optimizer"), PathBuf::from);
    let found = version(&path).map_err(|cause| {
        let remedy = if cause.contains("libLLVM") { "apt install libllvm19" } else { remedy };
        fault(cause, remedy)
    })?;
    if found != format!("tweto-optimizer {}", crate::VERSION) {
        let cause = format!("{} is not from this build of Tweto: {found}", path.display());
        return Err(fault(cause, remedy));
    }
    Ok(format!("{} loads LLVM 19", path.display()))
}

pub fn linker() -> Finding {
    version("ld.lld-19").map_err(|cause| fault(cause, "apt install lld-19, and have it on PATH"))
}
