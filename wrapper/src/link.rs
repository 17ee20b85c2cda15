//! Links with the runtime. What Tweto adds must never cost the user a program, so a link that
//! fails is made again in other ways, and last as it was asked for.

use super::kernel::{self, Kernel};
use super::symbols::{Names, Which};
use super::{Wrapper, compile, dialect, headers, mismatch, response, stock_new};
use crate::arguments::{Job, Line, Link, Name};
use crate::process::Attempt;
use crate::support::Support;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::path::Path;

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

/// The runtime needs these, which glibc has had inside the C library only since 2.34.
const RUNTIME_LIBRARIES: [&str; 2] = ["-ldl", "-lpthread"];

struct Linker<'l> {
    wrapper: &'l Wrapper,
    line: &'l Line,
    link: Link,
}

impl Wrapper {
    /// Runs a command that links, and may compile too.
    pub(crate) fn link(&self, line: &Line, support: Option<&Support>) -> Result<Attempt> {
        let translation = dialect::for_clang(line, &self.gcc)?;
        let has_sources = line.sources().next().is_some();
        if translation.obstacle.is_none() || !has_sources {
            let (attempt, misses_kernel) = self.link_with_clang(&translation.line, support)?;
            let is_in_source =
                misses_kernel && !line.sources().any(|it| response::is_pipe(it.text.as_ref()));
            if !has_sources || !is_in_source && !compile::may_try_again(line, &attempt) {
                return Ok(attempt);
            }
        }
        // Each source may need another compiler, and the kernel is found only in objects.
        let folder = tempfile::tempdir()?;
        let (compiles, line) = self.compile_apart(line, folder.path())?;
        if !compiles.status.success() {
            return Ok(compiles);
        }
        let (attempt, _) =
            self.link_with_clang(&dialect::for_clang(&line, &self.gcc)?.line, support)?;
        Ok(compiles.then(attempt))
    }

    /// Also says whether the program has a kernel that was not seen among the inputs.
    fn link_with_clang(&self, line: &Line, support: Option<&Support>) -> Result<(Attempt, bool)> {
        let (Job::Link(link), Some(support)) = (line.job(), support) else {
            return Ok((self.clang.attempt(line, &self.input)?, false));
        };
        let linker = Linker { wrapper: self, line, link };
        if let Some(kernel) = Kernel::find(&linker.link) {
            return Ok((linker.link_kernel(&kernel, support)?, false));
        }
        let attempt = match keeps_dead_code(&linker.link) {
            true => linker.link(line)?,
            false => self.clang.attempt(line, &self.input)?,
        };
        let is_program = attempt.status.success() && !linker.link.is_shared;
        if is_program && linker.output().is_some_and(|names| names.mention(kernel::MARK)) {
            let text = "SystemC is not in a library or a plain object, so the program will run \
                        natively; put it in an archive";
            return Ok((self.warn(attempt, text), true));
        }
        Ok((attempt, false))
    }
}

fn wants_runtime(link: &Link, kernel: &Kernel) -> bool {
    let builds_kernel = link.output.as_deref().is_some_and(kernel::is_kernel_file);
    !link.is_shared || !builds_kernel && kernel.may_be_used(link)
}

fn with_runtime(line: &Line, link: &Link, kernel: &Kernel, support: &Support) -> Result<Line> {
    anyhow::ensure!(!link.is_static, "-static leaves no way to load Tweto");
    anyhow::ensure!(
        !kernel.holds_sc_main(),
        "sc_main is in the kernel's own unit, which hides sc_start"
    );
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
    let options = options.chain(RUNTIME_LIBRARIES.map(OsStr::new));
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

impl Linker<'_> {
    fn link_kernel(&self, kernel: &Kernel, support: &Support) -> Result<Attempt> {
        let Linker { wrapper, line, link } = self;
        let explain = |text: &str| mismatch::explain(text, kernel.api()?, kernel.path.as_ref()?);
        let hooked = wants_runtime(link, kernel).then(|| with_runtime(line, link, kernel, support));
        let first = match &hooked {
            Some(Ok(hooked)) if stock_new::may_be_linked(line, link) && self.can_read_again() => {
                stock_new::link(link, support, |options| self.link(&hooked.followed_by(options)?))?
            }
            Some(Ok(hooked)) => self.link(hooked)?,
            Some(Err(error)) => {
                wrapper.warn(self.link(line)?, &format!("{error:#}; the program will run natively"))
            }
            None => self.link(line)?,
        };
        if let Some(cause) = explain(&first.text()).filter(|_| first.failed_in_linker()) {
            return Ok(first.saying(&format!("{}: error: {cause}", wrapper.name)));
        }
        if matches!(hooked, Some(Ok(_))) && self.may_repeat(&first) {
            let plain = self.link(line)?;
            let starts =
                || self.output().is_some_and(|names| names.mention("_ZN7sc_core8sc_start"));
            if !plain.status.success() || !starts() {
                return Ok(plain);
            }
            let cause = cause(&first);
            let text =
                format!("cannot link Tweto's runtime ({cause}); the program will run natively");
            return Ok(wrapper.warn(plain, &text));
        }
        // A library may have undefined symbols, and would fail only when it is loaded.
        let library = (link.is_shared && first.status.success()).then(|| self.output()).flatten();
        Ok(match library.and_then(|names| explain(&names.text())) {
            Some(cause) => wrapper.warn(first, &cause),
            None => first,
        })
    }

    fn output(&self) -> Option<Names> {
        Names::of(self.link.output.as_deref().unwrap_or(Path::new("a.out")), Which::All)
    }

    fn link(&self, line: &Line) -> Result<Attempt> {
        let attempt = |line: &Line| self.wrapper.clang.attempt(line, &self.wrapper.input);
        let first = attempt(line)?;
        let remedy = self.may_repeat(&first).then(|| self.remedy(&first.text())).flatten();
        let Some(remedy) = remedy else { return Ok(first) };
        let second = attempt(&line.followed_by(remedy.iter().map(OsString::from).collect())?)?;
        let knows_more = second.status.success() || first.text().contains(DISCARDED_VTABLE);
        Ok(if knows_more { second } else { first })
    }

    /// Options that get round the errors in `messages`.
    fn remedy(&self, messages: &str) -> Option<&'static [&'static str]> {
        if messages.contains(DISCARDED_VTABLE) && self.link.linker.is_none() {
            Some(&["-fuse-ld=lld", "-Wl,--gc-sections"][..1 + usize::from(self.link.has_lto)])
        } else if !messages.contains("undefined") || !keeps_dead_code(&self.link) {
            None
        } else if uses_gold(&self.link) {
            Some(&["-fuse-ld=lld", "-Wl,--gc-sections"])
        } else {
            Some(&["-Wl,--gc-sections"])
        }
    }

    fn may_repeat(&self, attempt: &Attempt) -> bool {
        attempt.failed_in_linker() && self.can_read_again()
    }

    fn can_read_again(&self) -> bool {
        !paths(&self.link).any(response::is_pipe)
    }
}

/// The line that says what went wrong, rather than where.
fn cause(attempt: &Attempt) -> String {
    let text = attempt.text();
    let cause = text.lines().find(|line| !line.ends_with(':') && !line.contains("warning"));
    cause.unwrap_or_default().to_owned()
}
