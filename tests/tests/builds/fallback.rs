//! Files that only g++ can compile.

use crate::project::{Project, check_result, with_objects, with_sources};
use anyhow::{Result, ensure};

/// clang has no initialisers for arrays of variable length.
const GNU_MIXER: &str = "#include \"mixer.cpp\"\nint first(int n) { int a[n] = {n}; return a[0]; }";

fn check_one_line(project: &Project, script: &str, cause: &str) -> Result<()> {
    let said = project.messages(script, true)?;
    let start = "tweto-cxx: warning: g++ compiled gnu.cpp, which will run natively: ";
    ensure!(said.lines().count() == 1 && said.starts_with(start), "{script}: {said}");
    ensure!(said.contains(cause) && !said.contains('\x1b'), "{script}: {said}");
    Ok(())
}

#[test]
fn the_file_goes_to_gxx_and_the_report_says_so() -> Result<()> {
    with_objects(|project| {
        project.write("gnu.cpp", GNU_MIXER)?;
        let link = "$CXX main.o device.o gnu.o -lsystemc -o sim";
        for script in [
            format!("$CXX -g -pipe -flto=2 -fcolor-diagnostics -Wthread-safety -c gnu.cpp; {link}"),
            format!("rm device.o; $CXX -c gnu.cpp device.cpp; {link} -Wl,--gc-sections -s"),
            "$CXX main.o -x c++ device.cpp gnu.cpp -lsystemc -o sim".into(),
        ] {
            check_one_line(project, &format!("rm -f gnu.o sim; {script}"), "(gnu.cpp:2:")?;
            let report = check_result(&project.program("sim"))?.report;
            let turned_off = &report["turned_off"];
            ensure!(turned_off[0]["optimization"] == "specialising gnu.cpp", "{turned_off}");
            ensure!(turned_off[1].is_null(), "{turned_off}");
            ensure!(report["native_call_list"].to_string().contains("no bitcode"), "{report:#}");
        }
        let said = project.messages("TWETO=eager TWETO_CACHE_DIR=cache tweto run ./sim", true)?;
        ensure!(said.contains("turned off  specialising gnu.cpp"), "{said}");
        Ok(())
    })
}

#[test]
fn an_option_that_changes_the_meaning_keeps_it() -> Result<()> {
    with_sources(|project| {
        project.write("gnu.cpp", "int main() { return sizeof 1.0 != sizeof(float); }")?;
        let build = "$CXX -fsingle-precision-constant gnu.cpp";
        let cause = "cannot honour -fsingle-precision-constant, which";
        check_one_line(project, &format!("{build}; ./a.out"), cause)?;
        for setting in ["TWETO_FALLBACK=off", "TWETO_GXX=absent"] {
            let said = project.messages(&format!("{setting} {build}"), false)?;
            ensure!(said.contains(cause), "{said}");
        }
        Ok(())
    })
}

#[test]
fn dependencies_and_c_follow_the_same_rule() -> Result<()> {
    with_sources(|project| {
        project.write("gnu.cpp", "#ifdef __clang__\n#error\n#endif\n#include \"device.h\"")?;
        ensure!(project.sh("$CXX -MM gnu.cpp")? == "gnu.o: gnu.cpp device.h\n");
        project.write("nested.c", "int main() { int zero() { return 0; } return zero(); }")?;
        let said = project.messages("tweto-cc nested.c; ./a.out", true)?;
        ensure!(said.starts_with("tweto-cc: warning: gcc compiled nested.c"), "{said}");
        Ok(())
    })
}

#[test]
fn a_real_error_is_shown_once_and_a_setting_keeps_clangs() -> Result<()> {
    with_sources(|project| {
        project.write("gnu.cpp", GNU_MIXER)?;
        project.write("bad.cpp", "int f() { return undeclared_name; }")?;
        for command in ["$CXX -c bad.cpp", "$CXX -c bad.cpp gnu.cpp", "$CXX gnu.cpp bad.cpp"] {
            let said = project.messages(command, false)?;
            ensure!(said.matches("error:").count() == 1, "{command}: {said}");
        }
        for setting in ["TWETO_FALLBACK=off", "TWETO_GXX=absent"] {
            let said = project.messages(&format!("{setting} $CXX -c gnu.cpp"), false)?;
            ensure!(said.contains("variable-sized object"), "{said}");
        }
        let said = project.messages("TWETO_FALLBACK=no $CXX -c mixer.cpp", false)?;
        ensure!(said.contains("is not auto or off"), "{said}");
        Ok(())
    })
}

#[test]
fn probes_learn_what_clang_can_do() -> Result<()> {
    with_sources(|project| {
        let only_gcc = "int main() { return __builtin_has_attribute(main, cold); }";
        let cmake = format!(
            "cmake_minimum_required(VERSION 3.21)
             project(p CXX)
             include(CheckCXXSourceCompiles)
             include(CheckCXXCompilerFlag)
             check_cxx_source_compiles([[{only_gcc}]] BUILTIN)
             check_cxx_compiler_flag(-Wlogical-op REAL)
             check_cxx_compiler_flag(-Wsuch-thing UNREAL)
             message(STATUS \"${{CMAKE_CXX_COMPILER_ID}} <${{BUILTIN}}> <${{REAL}}> <${{UNREAL}}>\")"
        );
        project.write("CMakeLists.txt", &cmake)?;
        let found = project.sh("CXX=tweto-cxx cmake -B build")?;
        ensure!(found.contains("Clang <> <1> <>"), "{found}");

        let autoconf = format!(
            "AC_INIT([p], [1])\nAC_LANG([C++])\nAC_PROG_CXX
             AC_LINK_IFELSE([AC_LANG_SOURCE([[{only_gcc}]])], [echo has it], [echo lacks it])
             AC_OUTPUT"
        );
        project.write("configure.ac", &autoconf)?;
        let found =
            project.sh("autoconf; for cxx in g++ tweto-cxx; do ./configure -q CXX=$cxx; done")?;
        ensure!(found == "has it\nlacks it\n", "{found}");

        for (source, options, is_taken) in [
            (only_gcc, "", false),
            ("[[gnu::noclone]] void f() {}", "", false),
            ("class Idle { int unused; };", "", true),
            ("", "-fno-such-thing", false),
            ("", "-fno-gnu-unique", true),
        ] {
            project.messages(&format!("echo '{source}' | $CXX {options} -c -x c++ -"), is_taken)?;
        }
        Ok(())
    })
}
