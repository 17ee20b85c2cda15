//! A user's shell, with a home of its own.

use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use tweto_tests::{Outcome, Program, fixture, tool};

pub const PROGRAMS: [&str; 4] = ["tweto", "tweto-cxx", "tweto-cc", "tweto-optimizer"];
const SYSTEM_PATH: &str = "/usr/bin:/bin";

pub struct Machine {
    pub folder: PathBuf,
    shell: Program,
}

/// The folder of the tools under test.
pub fn tools() -> PathBuf {
    tool("tweto").with_file_name("").components().collect()
}

impl Machine {
    /// Only `bin` and the system's folders are on `PATH`.
    pub fn new(folder: &Path, bin: &Path) -> Machine {
        let shell = Program::new("/bin/bash", folder).arg("-ec").env("TWETO", "eager");
        let shell = shell.env("PATH", format!("{}:{SYSTEM_PATH}", bin.display()));
        Machine { folder: folder.into(), shell: shell.env("FIXTURES", fixture("")) }
    }

    /// Starts without Tweto's support files.
    pub fn fresh(folder: &Path, bin: &Path) -> Machine {
        Machine::new(folder, bin).env("XDG_CACHE_HOME", folder.join("home cache"))
    }

    pub fn env(&self, name: &str, value: impl AsRef<Path>) -> Machine {
        Machine { folder: self.folder.clone(), shell: self.shell.env(name, value.as_ref()) }
    }

    /// The script must end with `status`, and print each piece.
    pub fn expect(&self, script: &str, status: i32, pieces: &[&str]) -> Result<Outcome> {
        let outcome = self.shell.arg(script).time_limit(std::time::Duration::MAX).run()?;
        let Outcome { stdout, stderr, .. } = &outcome;
        let absent =
            pieces.iter().find(|&piece| !stdout.contains(piece) && !stderr.contains(piece));
        ensure!(
            outcome.status.code() == Some(status) && absent.is_none(),
            "`{script}` ended with {}, lacking {absent:?}:\n{stdout}{stderr}",
            outcome.status
        );
        Ok(outcome)
    }

    pub fn run(&self, script: &str, pieces: &[&str]) -> Result<Outcome> {
        self.expect(script, 0, pieces)
    }

    /// What any installation must do. `share` holds what `tweto setup` writes.
    pub fn do_the_main_jobs(&self, share: &Path) -> Result<()> {
        let this = self.env("SHARE", share);
        this.run("tweto --version", &[concat!("tweto ", env!("CARGO_PKG_VERSION"))])?;
        let build = r#"cp -r "$FIXTURES/tests/install/project" .
                       cmake -S project -B build -DWITH_TWETO=ON && cmake --build build"#;
        this.run(build, &[])?;
        this.run("tweto run build/sim", &["sum 10, C by clang", "processes   1/1 optimized"])?;
        let platform = r#"tweto run "$SHARE/tweto/platforms/minimal.yaml" --time 1ms"#;
        let outcome = this.run(platform, &["reached the time limit at 1 ms"])?;
        ensure!(outcome.optimized("call_sites") > 0, "{outcome:?}");
        this.run("man tweto-verify; man tweto-cxx", &["--ignore", "clang++-19"])?;
        this.run(
            r#". "$SHARE/bash-completion/completions/tweto"; complete -p tweto"#,
            &["_tweto"],
        )?;

        this.run(
            "tweto cache info | grep -v 'builds   0.0 MiB'",
            &["MiB of platforms", "XDG_CACHE_HOME moves"],
        )?;
        this.run("tweto cache clear", &["/platforms"])?;
        this.run("tweto cache info", &["entries  0", "builds   0.0 MiB"]).map(drop)
    }
}
