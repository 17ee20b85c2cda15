//! Links with the runtime. What Tweto adds must never cost the user a program, so a link that
//! fails is made again in other ways, and last as it was asked for.

use super::clang::{self, Clang};
use super::kernel::{self, Kernel};
use super::symbols::{Names, Which};
use super::{headers, mismatch, response};
use crate::arguments::{Line, Link, Name};
use crate::support::Support;
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

/// `bridge/runtime/hook.h` and `unloading.h` explain these.
const HOOK_OPTIONS: [&str; 4] = [
    "--wrap=_ZN7sc_core8sc_startEv",
    "--wrap=_ZN7sc_core8sc_startERKNS_7sc_timeENS_20sc_starvation_policyE",
    "--wrap=_ZN7sc_core18sc_module_registry16start_simulationEv",
    "--wrap=dlclose",
];
/// Tells a library from `dlopen` that the program has a hook already. gold warns if a version script
/// hides the symbol, and the library then finds out for itself.
const SHARE_HOOK: &str = "--export-dynamic-symbol=tweto_hook_taken";

/// GNU ld discards a construction vtable that a kernel built by g++ needs, when an object of clang's
/// has the class's other vtables. lld links such a program.
const DISCARDED_VTABLE: &str = "_ZTCN7sc_core";

struct Linker<'l> {
    clang: Clang,
    link: &'l Link,
    /// A copy of standard input, if that is a source.
    input: Option<File>,
}

struct Attempt {
    status: ExitStatus,
    messages: Vec<u8>,
}

pub(super) fn run(
    name: &str,
    mut clang: Clang,
    line: &Line,
    link: &Link,
    support: &Support,
) -> Result<ExitCode> {
    let warn = |text: &str| eprintln!("{name}: warning: {text}");
    let kernel = Kernel::find(link);
    if kernel.is_none() && !keeps_dead_code(link) {
        return clang.replace_this_process(line.arguments());
    }
    let hooked = kernel.as_ref().filter(|kernel| wants_runtime(link, kernel)).and_then(|kernel| {
        let hooked = with_runtime(line, link, kernel, support);
        hooked.inspect_err(|error| warn(&format!("{error:#}; the program will run natively"))).ok()
    });
    let explain = |text: &str| {
        let kernel = kernel.as_ref()?;
        mismatch::explain(text, kernel.api()?, kernel.path.as_ref()?)
    };
    let output = || Names::of(link.output.as_deref().unwrap_or(Path::new("a.out")), Which::All);

    clang.keep_colours();
    let linker = Linker { clang, link, input: copy_of_input(link)? };
    let first = linker.link(hooked.as_deref().unwrap_or(line.arguments()))?;
    if let Some(cause) = explain(&first.text()).filter(|_| first.failed_in_linker()) {
        let code = first.show();
        eprintln!("{name}: error: {cause}");
        return Ok(code);
    }
    if hooked.is_some() && linker.may_repeat(&first) {
        let plain = linker.link(line.arguments())?;
        let starts = || output().is_some_and(|names| names.mention("_ZN7sc_core8sc_start"));
        if plain.status.success() && starts() {
            let cause = first.cause();
            warn(&format!("cannot link Tweto's runtime ({cause}); the program will run natively"));
        }
        return Ok(plain.show());
    }
    // A library may have undefined symbols, and would fail only when it is loaded.
    let library = (link.is_shared && first.status.success()).then(output).flatten();
    library.and_then(|names| explain(&names.text())).inspect(|cause| warn(cause));
    Ok(first.show())
}

fn wants_runtime(link: &Link, kernel: &Kernel) -> bool {
    let builds_kernel = link.output.as_deref().is_some_and(kernel::is_kernel_file);
    !link.is_shared || !builds_kernel && kernel.may_be_used(link)
}

fn with_runtime(
    line: &Line,
    link: &Link,
    kernel: &Kernel,
    support: &Support,
) -> Result<Vec<OsString>> {
    anyhow::ensure!(!link.is_static, "-static leaves no way to load Tweto");
    // Within the result of link-time optimisation, only lld heeds --wrap.
    let has_lld = link.linker.as_ref().is_some_and(|linker| linker.contains("lld"));
    let needs_lld = link.has_lto && !has_lld && kernel.is_bitcode();
    anyhow::ensure!(
        !needs_lld || link.linker.is_none(),
        "with -flto in the kernel, Tweto needs -fuse-ld=lld"
    );
    let runtime = support.runtime(&headers::target(link, kernel))?;
    let options = HOOK_OPTIONS.into_iter().chain((!uses_gold(link)).then_some(SHARE_HOOK));
    let options = options.map(OsStr::new).chain([runtime.as_os_str()]);
    let added = options.flat_map(|option| ["-Xlinker".into(), option.into()]);
    line.inserting(kernel.position, added.chain(needs_lld.then(|| "-fuse-ld=lld".into())).collect())
}

/// To link-time optimisation and to gold, the record of a function's addresses is a use of it.
fn keeps_dead_code(link: &Link) -> bool {
    link.has_lto || link.drops_sections && uses_gold(link)
}

fn uses_gold(link: &Link) -> bool {
    link.linker.as_ref().is_some_and(|linker| linker.ends_with("gold"))
}

fn paths(link: &Link) -> impl Iterator<Item = &Path> {
    link.inputs.iter().filter_map(|input| match &input.name {
        Name::Path(path) => Some(path.as_path()),
        Name::Library(_) => None,
    })
}

fn copy_of_input(link: &Link) -> Result<Option<File>> {
    let copy = || {
        let mut source = Vec::new();
        std::io::stdin().read_to_end(&mut source)?;
        response::memory_file(&source)
    };
    let is_source = paths(link).any(|path| path == Path::new("-"));
    is_source.then(copy).transpose().context("cannot read standard input")
}

impl Linker<'_> {
    fn link(&self, arguments: &[OsString]) -> Result<Attempt> {
        let first = self.attempt(arguments)?;
        let remedy = self.may_repeat(&first).then(|| self.remedy(&first.text())).flatten();
        let Some(remedy) = remedy else { return Ok(first) };
        let end = arguments.iter().position(|it| it == "--").unwrap_or(arguments.len());
        let mut arguments = arguments.to_vec();
        arguments.splice(end..end, remedy.iter().map(OsString::from));
        let second = self.attempt(&arguments)?;
        let knows_more = second.status.success() || first.text().contains(DISCARDED_VTABLE);
        Ok(if knows_more { second } else { first })
    }

    /// Options that get round the errors in `messages`.
    fn remedy(&self, messages: &str) -> Option<&'static [&'static str]> {
        if messages.contains(DISCARDED_VTABLE) && self.link.linker.is_none() {
            Some(&["-fuse-ld=lld", "-Wl,--gc-sections"][..1 + usize::from(self.link.has_lto)])
        } else if !messages.contains("undefined") || !keeps_dead_code(self.link) {
            None
        } else if uses_gold(self.link) {
            Some(&["-fuse-ld=lld", "-Wl,--gc-sections"])
        } else {
            Some(&["-Wl,--gc-sections"])
        }
    }

    fn may_repeat(&self, attempt: &Attempt) -> bool {
        attempt.failed_in_linker() && !paths(self.link).any(response::is_pipe)
    }

    fn attempt(&self, arguments: &[OsString]) -> Result<Attempt> {
        let rewound = |mut file: &File| file.rewind().and_then(|()| file.try_clone());
        let input = self.input.as_ref().map(rewound).transpose()?;
        let (status, messages) = self.clang.attempt(arguments, input)?;
        Ok(Attempt { status, messages })
    }
}

impl Attempt {
    fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.messages)
    }

    fn failed_in_linker(&self) -> bool {
        !self.status.success() && self.text().contains("linker command failed")
    }

    /// The line that says what went wrong, rather than where.
    fn cause(&self) -> String {
        let text = self.text();
        let cause = text.lines().find(|line| !line.ends_with(':') && !line.contains("warning"));
        cause.unwrap_or_default().to_owned()
    }

    fn show(self) -> ExitCode {
        let _ = std::io::stderr().write_all(&self.messages);
        clang::exit_code(self.status)
    }
}
