//! Builds and runs the doctor's simulation.

use super::{Finding, fault, output_of, tools};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use tweto_platform::build::simulator::{LANGUAGE, pkg_config};
use tweto_protocol::report::{Cache, Report};

const SOURCE: &str = include_str!("sample.cpp");
const RESULT: &str = "5050 at 1 us";
const OWN_FLAGS: &str = "tweto doctor -- -I DIR/include -L DIR/lib -lsystemc -Wl,-rpath,DIR/lib";
const REPORT_IT: &str = "run `TWETO_LOG=debug tweto doctor`, and report what it prints";

pub struct Sample<'s> {
    folder: &'s Path,
}

impl<'s> Sample<'s> {
    pub fn new(folder: &'s Path) -> Self {
        Sample { folder }
    }

    /// Also runs it natively.
    pub fn build(&self, own_flags: &[OsString]) -> Finding {
        let install = format!("apt install libsystemc-dev pkg-config, or name yours: {OWN_FLAGS}");
        let flags = match own_flags {
            [] => installed_flags().map_err(|error| fault(error.to_string(), &install))?,
            own => own.to_vec(),
        };
        let source = self.folder.join("sample.cpp");
        std::fs::write(&source, SOURCE).map_err(|e| fault(e.to_string(), "set TMPDIR"))?;
        let mut compile = Command::new(tools::beside("tweto-cxx"));
        compile.env("TWETO_FALLBACK", "off").args(LANGUAGE).arg("-O1").arg(source).args(flags);
        output_of(compile.arg("-o").arg(self.folder.join("sample"))).map_err(|cause| {
            let is_standard = ["sc_api_version", "-std="].iter().any(|sign| cause.contains(sign));
            let standard = "give the C++ standard that SystemC was built with, as in \
                            tweto doctor -- -std=c++NN $(pkg-config --cflags --libs systemc)";
            fault(cause, if is_standard { standard } else { &install })
        })?;
        let loader =
            "link with -Wl,-rpath,DIR or set LD_LIBRARY_PATH, to find the right libsystemc";
        let release = self.run(self.command().env("TWETO", "off")).map_err(|c| fault(c, loader))?;
        Ok(format!("{release} builds and runs"))
    }

    pub fn optimise(&self) -> Finding {
        let report = self.accelerate(&mut self.command(), &self.folder.join("cache"))?;
        let (processes, sites) = (report.processes, report.call_sites);
        Ok(format!(
            "the right result, with {}/{} processes, {}/{} call sites and the scheduler optimized",
            processes.optimized, processes.total, sites.optimized, sites.total
        ))
    }

    /// Fills `cache`, and runs from it with no optimiser to fall back on.
    pub fn hit(&self, cache: &Path) -> Finding<()> {
        let limit = std::env::var_os("TWETO_CACHE_SIZE").unwrap_or_default();
        self.accelerate(self.command().env("TWETO_CACHE_SIZE", limit), cache)?;
        let absent = self.folder.join("absent");
        match self.accelerate(self.command().env("TWETO_OPTIMIZER", absent), cache) {
            Ok(report) if report.cache == Cache::Hit => Ok(()),
            _ => Err(fault(
                "the cache did not keep the code of a run",
                "raise TWETO_CACHE_SIZE, free some disk space, or set TWETO_CACHE_DIR",
            )),
        }
    }

    fn accelerate(&self, command: &mut Command, cache: &Path) -> Finding<Report> {
        let file = self.folder.join("report.json");
        let _ = std::fs::remove_file(&file);
        command.env("TWETO", "eager").env("TWETO_CACHE_DIR", cache).env("TWETO_REPORT", &file);
        self.run(command).map_err(|cause| fault(cause, REPORT_IT))?;
        let json = std::fs::read(&file).unwrap_or_default();
        let report: Report = serde_json::from_slice(&json).map_err(|_| {
            let remedy = "link without -static, raise `ulimit -f`, and have /proc mounted";
            fault("the program did not load Tweto", remedy)
        })?;
        let reasons = report.process_list.iter().map(|process| &process.reason);
        let reason = reasons.chain([&report.scheduler.reason]).flatten().next();
        match report.warnings.first().or(reason) {
            Some(cause) => Err(fault(cause, remedy_for(cause))),
            None => Ok(report),
        }
    }

    /// Other checks judge the settings that this takes away.
    fn command(&self) -> Command {
        let mut command = Command::new(self.folder.join("sample"));
        for name in ["SCHEDULER", "EXCLUDE", "EMIT_IR", "REPORT", "CACHE_SIZE"] {
            command.env_remove(format!("TWETO_{name}"));
        }
        if std::env::var_os("TWETO_LOG").is_some() {
            command.stderr(std::io::stderr());
        }
        command.env("SC_COPYRIGHT_MESSAGE", "DISABLE");
        command
    }

    /// Gives the kernel's release.
    fn run(&self, command: &mut Command) -> Result<String, String> {
        let output = output_of(command)?;
        match output.split_once(RESULT) {
            Some((_, release)) => Ok(release.trim().to_owned()),
            None => Err(format!("the simulation printed {output:?}, and not {RESULT:?}")),
        }
    }
}

fn installed_flags() -> anyhow::Result<Vec<OsString>> {
    let mut flags = [pkg_config("--cflags")?, pkg_config("--libs")?].concat();
    let folders = flags.iter().filter_map(|flag| flag.strip_prefix("-L"));
    flags.extend(folders.map(|folder| format!("-Wl,-rpath,{folder}")).collect::<Vec<_>>());
    Ok(flags.into_iter().map(OsString::from).collect())
}

fn remedy_for(cause: &str) -> &'static str {
    let remedies = [
        ("TWETO_TIME_LIMIT", "set TWETO_TIME_LIMIT to more seconds, or unset it"),
        ("headers were not found", "set TWETO_SYSTEMC_INCLUDE to the folder that holds `systemc`"),
        (
            "SystemC",
            "use SystemC 2.3.3, 2.3.4 or 3.0.0 to 3.0.2, with the headers of that same library",
        ),
        ("bitcode", "compile without a sanitizer or coverage"),
    ];
    remedies.iter().find(|(sign, _)| cause.contains(sign)).map_or(REPORT_IT, |known| known.1)
}
