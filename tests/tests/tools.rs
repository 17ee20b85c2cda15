//! The wrappers and `tweto run`, used as a build system and an engineer use them.

use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;
use tweto_tests::small_platform::{build, check_output, compile, link, succeed, write_object};
use tweto_tests::{Program, fixture, tool, with_scratch};

/// The platform must run silently, with its process and both call sites optimised.
fn check(prepare: impl Fn(&Path) -> Result<Program>) -> Result<()> {
    with_scratch("tools", |scratch| {
        let outcome = prepare(scratch)?.run()?;
        check_output(&outcome)?;
        ensure!(outcome.stderr.is_empty() && outcome.optimized("processes") == 1, "{outcome:?}");
        let sites = &outcome.report["call_sites"];
        ensure!(sites["optimized"] == 2 && sites["total"] == 2, "{outcome:?}");
        Ok(())
    })
}

fn run_in(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> Result<()> {
    succeed(Command::new(program.as_ref()).current_dir(folder).args(arguments))
}

#[test]
fn bitcode_travels_through_an_archive_and_strip() -> Result<()> {
    check(|folder| {
        write_object(folder)?;
        run_in(folder, "ar", &["rcs", "libmodel.a", "main.o"])?;
        let options = ["-Wl,--gc-sections,--whole-archive", "libmodel.a", "-Wl,--no-whole-archive"];
        let program = link(folder, |command| command.args(options))?;
        run_in(folder, "strip", &["sim"])?;
        Ok(program)
    })
}

#[test]
fn a_shared_library_loads_the_plugin_by_itself() -> Result<()> {
    for linker in [tool("tweto-cxx"), "g++".into()] {
        check(|folder| {
            compile(&tool("tweto-cxx"), &["-fPIC"], &folder.join("main.o"))?;
            let library = ["-shared", "main.o", "-lsystemc", "-o", "libmodel.so"];
            run_in(folder, tool("tweto-cxx"), &library)?;
            let search = ["-Wl,--no-as-needed,-rpath,$ORIGIN", "-L."];
            run_in(folder, &linker, &[&search[..], &["-lmodel", "-lsystemc", "-osim"]].concat())?;
            Ok(Program::new(folder.join("sim"), folder).env("TWETO", "eager"))
        })?;
    }
    Ok(())
}

#[test]
fn other_linkers_and_fixed_addresses_work() -> Result<()> {
    for option in ["-fuse-ld=lld-19", "-fuse-ld=gold", "-no-pie"] {
        check(|folder| {
            write_object(folder)?;
            link(folder, |command| command.args([option, "main.o"]))
        })?;
    }
    Ok(())
}

#[test]
fn cmake_accepts_both_wrappers() -> Result<()> {
    check(|folder| {
        fs::copy(fixture("small-platform/main.cpp"), folder.join("main.cpp"))?;
        fs::write(folder.join("plain.c"), "int plain(int x) { return x + 1; }\n")?;
        let project = "cmake_minimum_required(VERSION 3.16)\nproject(p C CXX)\n\
                       set(CMAKE_CXX_STANDARD 17)\nadd_executable(sim main.cpp plain.c)\n\
                       target_link_libraries(sim systemc)\n";
        fs::write(folder.join("CMakeLists.txt"), project)?;
        let mut configure = Command::new("cmake");
        configure.env("CC", tool("tweto-cc")).env("CXX", tool("tweto-cxx"));
        succeed(configure.current_dir(folder).args(["-GNinja", "-S.", "-Bbuild dir"]))?;
        run_in(folder, "cmake", &["--build", "build dir"])?;
        Ok(Program::new(folder.join("build dir/sim"), folder).env("TWETO", "eager"))
    })
}

#[test]
fn a_compile_error_is_clangs_own() -> Result<()> {
    with_scratch("tools", |folder| {
        fs::write(folder.join("bad.c"), "int f(void) { return missing; }\n")?;
        let [ours, theirs] = [tool("tweto-cc"), "clang-19".into()].map(|compiler| {
            Command::new(compiler).current_dir(folder).args(["-c", "bad.c"]).output()
        });
        let (ours, theirs) = (ours?, theirs?);
        ensure!(!ours.status.success() && ours == theirs, "{ours:?}");
        Ok(())
    })
}

#[test]
fn the_report_lists_the_design_and_each_site() -> Result<()> {
    with_scratch("tools", |folder| {
        let program = build(folder)?;
        let report = program.run()?.report;
        ensure!(report["version"] == 1 && report["run_seconds"].is_number(), "{report}");
        ensure!(report["design"]["modules"] == 2 && report["design"]["bindings"] == 2, "{report}");
        let process = &report["process_list"][0];
        ensure!(process["name"] == "/tmp/cpu.run" && process["kind"] == "thread", "{report}");
        let sites = report["site_list"].as_array().cloned().unwrap_or_default();
        ensure!(sites.iter().all(|site| site["outcome"] == "direct"), "{report}");
        let reaches =
            |target: &str| sites.iter().any(|s| s["targets"].to_string().contains(target));
        ensure!(reaches("Memory::transport"), "{report}");

        let off = program.env("TWETO", "off").run()?;
        check_output(&off)?;
        ensure!(off.stderr.is_empty() && off.report["process_list"][0]["reason"] == "TWETO=off");
        Ok(())
    })
}

#[test]
fn tweto_run_passes_on_arguments_and_status_and_saves_ir() -> Result<()> {
    with_scratch("tools", |folder| {
        build(folder)?;
        let run = Program::new(tool("tweto"), folder).arg("run");
        let outcome = run.arg("--emit-ir").arg("i r").arg("sim").arg("7").arg("--help").run()?;
        check_output(&outcome)?;
        ensure!(outcome.status.code() == Some(7) && outcome.stdout.ends_with("arguments 3\n"));
        ensure!(outcome.stderr.contains("call sites  2/2 optimized"), "{outcome:?}");
        let ir = |stage| fs::read_to_string(folder.join(format!("i r/_tmp_cpu.run.{stage}.ll")));
        let constructor = "tlm_generic_payloadC1";
        ensure!(ir("before")?.contains(constructor) && !ir("after")?.contains(constructor));

        let absent = run.arg("./absent").run()?;
        ensure!(absent.status.code() == Some(127) && absent.stderr.contains("cannot run ./absent"));
        let plain = run.arg("true").run()?;
        ensure!(plain.status.success() && plain.stderr.contains("no pass report"), "{plain:?}");
        Ok(())
    })
}
