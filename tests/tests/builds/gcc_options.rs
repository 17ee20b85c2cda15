//! Command lines that were written for g++.

use crate::project::{Project, with_objects, with_sources};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::process::Command;
use tweto_tests::tool;

/// Values for the options whose help shows none, or only a placeholder. The rest get 1.
const VALUES: [(&str, &str); 14] = [
    ("-fabi-version=", "11"),
    ("-faligned-new=", "16"),
    ("-fauto-profile=", "empty.cpp"),
    ("-fdbg-cnt=", "dce:1"),
    ("-fdebug-prefix-map=", "a=b"),
    ("-fdiagnostics-path-format=", "none"),
    ("-ffile-prefix-map=", "a=b"),
    ("-fmacro-prefix-map=", "a=b"),
    ("-fprofile-use=", "."),
    ("-fsanitize-coverage=", "trace-pc"),
    ("-fsanitize-recover=", "all"),
    ("-fsanitize=", "undefined"),
    ("-fzero-call-used-regs=", "used"),
    ("-Werror=", "logical-op"),
];

/// The ways to write an option that the help lists as `entry`.
fn spellings(entry: &str) -> Vec<String> {
    let (name, rest) = entry.split_at(entry.find(['<', '[', '=']).unwrap_or(entry.len()));
    let Some(values) = rest.strip_prefix('=') else {
        let (kind, name) = name.split_at(2);
        let (name, end) =
            (name.trim_start_matches("no-"), if name.ends_with('-') { "1" } else { "" });
        return ["", "no-"].map(|sign| format!("{kind}{sign}{name}{end}")).into();
    };
    let name = format!("{name}=");
    let values = match VALUES.iter().find(|(option, _)| *option == name) {
        Some((_, value)) => value,
        None if values.is_empty() || values.starts_with('<') => "1",
        None => values.trim_matches(['[', ']']),
    };
    values.split('|').map(|value| format!("{name}{value}")).collect()
}

/// Whether `options` compile an empty file, and what is said.
fn try_options(project: &Project, compiler: &str, options: &[&String]) -> Result<(bool, String)> {
    let mut command =
        Command::new(if compiler == "g++" { compiler.into() } else { tool(compiler) });
    command.current_dir(&project.folder).env("TWETO_FALLBACK", "off");
    let output = command.args(options).args(["-c", "empty.cpp"]).output()?;
    Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// Tries every `nth` option, `at_once` in a command, and each by itself if anything is said.
fn check_listed_options(nth: usize, at_once: usize) -> Result<()> {
    with_sources(|project| {
        project.write("empty.cpp", "")?;
        let help =
            project.sh("for kind in optimizers warnings c++ common; do g++ --help=$kind; done")?;
        let entries =
            help.lines().filter(|line| line.starts_with("  -f") || line.starts_with("  -W"));
        let entries = entries.filter_map(|line| line.split_whitespace().next());
        let options: BTreeSet<_> = entries.flat_map(spellings).collect();
        ensure!(options.len() > 1500, "{options:?}");

        let options: Vec<_> = options.iter().step_by(nth).collect();
        let mut groups: Vec<_> = options.chunks(at_once).collect();
        let mut faults = Vec::new();
        while let Some(group) = groups.pop() {
            let (compiles, said) = try_options(project, "tweto-cxx", group)?;
            let is_refused = |option| said.contains(&format!("cannot honour {option}, which"));
            match group {
                _ if compiles && !said.contains("warning:") => {}
                [option] if is_refused(option) || !try_options(project, "g++", group)?.0 => {}
                [option] => faults.push(format!("{option}: {said}")),
                _ => groups.extend(group.chunks(1)),
            }
        }
        ensure!(faults.is_empty(), "{}", faults.concat());
        Ok(())
    })
}

#[test]
fn a_fifth_of_the_options_that_gxx_lists_are_taken_or_explained() -> Result<()> {
    check_listed_options(5, 10)
}

#[test]
#[ignore = "takes two thousand commands; make test-long runs it"]
fn every_option_that_gxx_lists_by_itself() -> Result<()> {
    check_listed_options(1, 1)
}

#[test]
fn a_platform_is_specialised_under_gxxs_options() -> Result<()> {
    with_objects(|project| {
        project
            .write("flags", "-fconcepts -fno-gnu-unique -Wlogical-op -Werror=duplicated-cond")?;
        let common = "@flags -fno-lifetime-dse -fno-var-tracking-assignments -fext-numeric-literals \
                      --param max-inline-insns-auto=9 -Wno-maybe-uninitialized -Wshadow=local -g";
        for options in ["-flto=4 -fuse-linker-plugin", "-Wa,-adhln=listing"] {
            project.check(&format!(
                "$CXX {common} {options} -c device.cpp mixer.cpp
                 $CXX {common} {options} main.o device.o mixer.o -lsystemc -o sim"
            ))?;
        }
        project.sh("grep -q _ZNK5Mixer5apply listing").map(drop)
    })
}

#[test]
fn only_a_warning_that_both_compilers_give_is_an_error() -> Result<()> {
    with_objects(|project| {
        let clangs = "#include \"mixer.cpp\"\nclass Idle { int unused; };
                      int twice(int x) { register int y = x; return y + y; }";
        project.write("clangs.cpp", clangs)?;
        let link = "$CXX -Wno-register main.o device.o clangs.cpp -lsystemc -o sim";
        let said = project.messages(&format!("TWETO_FALLBACK=off {link}"), true)?;
        ensure!(said.matches("warning: private field").count() == 1, "{said}");
        ensure!(!said.contains("error"), "{said}");
        crate::project::check_like_direct(&project.program("sim"))?;
        let said = project.messages("tweto-cxx -c clangs.cpp", true)?;
        ensure!(said.contains("warning: ISO C++17 does not allow 'register'"), "{said}");

        project.messages("$CXX -Wno-register -Werror=unused-private-field -c clangs.cpp", false)?;
        project.write("both.cpp", "void f() { int unused; }")?;
        let said = project.messages("$CXX -c both.cpp", false)?;
        ensure!(said.matches("unused variable").count() == 1, "{said}");
        project.sh("test ! -e both.o").map(drop)
    })
}
